---
# What all scenarios share. Each has its own inventory, whose one host is railyard-molecule-<scenario>.
prerun: false

dependency:
  name: galaxy
  enabled: false

ansible:
  cfg:
    defaults:
      callback_result_format: yaml
      display_skipped_hosts: false
      inject_facts_as_vars: false
    connection:
      pipelining: true
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/collections
    # tests/support/nodes.py writes this file.
    CONTAINERS_CONF: /var/cache/railyard-dev/containers.conf
  executor:
    backend: ansible-playbook
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory
        - --extra-vars=railyard_output_dir=${MOLECULE_EPHEMERAL_DIRECTORY}/output
        # A scenario must compile what it tests.
        - --extra-vars=railyard_cache=none
  playbooks:
    create: ../create.yml
    converge: ../../site.yml
    destroy: ../destroy.yml

verifier:
  name: testinfra
  options:
    hosts: podman://railyard-molecule-${MOLECULE_SCENARIO_NAME}
    v: true
