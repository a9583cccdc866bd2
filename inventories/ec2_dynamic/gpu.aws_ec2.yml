---
# The running instances of one cluster. This needs amazon.aws and boto3, and the file's name must end in aws_ec2.yml.
plugin: amazon.aws.aws_ec2
regions: [us-east-1]
filters:
  instance-state-name: running
  tag:Cluster: training
hostnames: [instance-id]
compose:
  ansible_host: private_ip_address
groups:
  gpu_nodes: instance_type is match('[pg][0-9]')
  gpu_builders: tags.Builder | default('') == 'true'
keyed_groups:
  - key: instance_type.split('.')[0]
    prefix: family
