---
# Run once, from a controller or in a machine image: ansible-playbook enrol.yml -e pull_url=URL
- name: Have the GPU nodes pull their own state
  hosts: gpu_nodes
  become: true
  gather_subset: [min]
  vars:
    pull_branch: main
    pull_ansible_core: ansible-core>=2.17
    has_apt: "{{ ansible_facts.pkg_mgr == 'apt' }}"
  tasks:
    - name: Refuse a URL that would show a password
      ansible.builtin.assert:
        that: pull_url | default('') is match('[^\\s"]+$') and pull_url is not search('^https?://[^/]*@|://[^/]*:[^/]*@')
        fail_msg: Set pull_url to the repository's git URL, with no password or token in it. ansible-pull logs it.
        quiet: true
      run_once: true  # noqa: run-once[task]

    - name: Install git and Python with apt
      ansible.builtin.apt:
        name: [git, python3-venv]
        install_recommends: false
        cache_valid_time: 3600
      when: has_apt

    # Their python3 is too old for ansible-core.
    - name: Install git and Python with dnf
      ansible.builtin.dnf:
        name: [git-core, python3.12]
      when: not has_apt

    - name: Make an environment for Ansible
      ansible.builtin.command:
        argv: ["{{ 'python3' if has_apt else 'python3.12' }}", -m, venv, /opt/railyard-pull]
        creates: /opt/railyard-pull/bin/pip

    - name: Install Ansible
      ansible.builtin.command:
        argv: [/opt/railyard-pull/bin/pip, install, "{{ pull_ansible_core }}"]
      register: pip
      changed_when: "'Successfully installed' in pip.stdout"

    - name: Name the repository
      ansible.builtin.copy:
        dest: /etc/railyard-pull.env
        content: |
          PULL_URL="{{ pull_url }}"
          PULL_BRANCH="{{ pull_branch }}"
        mode: "0644"

    - name: Install the service and its timer
      ansible.builtin.copy:
        src: "{{ item }}"
        dest: /etc/systemd/system/
        mode: "0644"
      loop: [railyard-pull.service, railyard-pull.timer]

    - name: Start the timer
      ansible.builtin.systemd_service:
        name: railyard-pull.timer
        daemon_reload: true
        enabled: true
        state: started
