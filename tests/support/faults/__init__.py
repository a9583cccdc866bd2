"""Interrupts the playbooks at the steps that write, and judges what is left."""
