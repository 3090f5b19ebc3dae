# A Ray cluster on AWS: a head without a GPU, and GPU workers that come and go with the work.
# docs/clusters.md says how to use it. Run `ray up cluster.yaml` from the root of this project.
cluster_name: insuray
max_workers: 8
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2
  # Ray's security group lets in SSH and the cluster's own nodes. Add no rule for 8265 or 6379.

auth:
  ssh_user: ubuntu

available_node_types:
  head:
    # The head plans, decodes images and writes tables. It runs no steps.
    resources: {CPU: 0}
    node_config:
      InstanceType: m7i.xlarge
      ImageId: &image resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
      BlockDeviceMappings: &disk [{DeviceName: /dev/sda1, Ebs: {VolumeSize: 150}}]
  gpu:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 8, GPU: 1}
    node_config:
      InstanceType: g6.2xlarge
      ImageId: *image
      BlockDeviceMappings: *disk
      # Remove this for machines that are not taken away.
      InstanceMarketOptions: {MarketType: spot}
      # Ray gives only the head a role. Name an instance profile that may use your bucket.
      IamInstanceProfile: {Name: insuray-worker}
head_node_type: head

file_mounts:
  ~/insuray-source: .
  # Made by `ray get-auth-token --generate`.
  ~/.ray/auth_token: ~/.ray/auth_token
cluster_synced_files: []
rsync_exclude: ["**/.git", "**/.git/**"]
rsync_filter: [.gitignore]

setup_commands:
  - test -x ~/env/bin/python || (python3 -m pip install --user --break-system-packages uv && ~/.local/bin/uv venv --seed --python 3.14 ~/env)
  - ~/env/bin/pip install -q ~/insuray-source boto3
  - chmod 600 ~/.ray/auth_token
  # Ray runs its commands in a login shell.
  - |
    grep -q RAY_AUTH_MODE ~/.bashrc || echo 'export PATH=~/env/bin:$PATH RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=' >> ~/.bashrc
head_setup_commands: []
worker_setup_commands: []

head_start_ray_commands:
  - ray stop
  # The jobs port listens on loopback. `ray dashboard cluster.yaml` brings it to you through SSH.
  - ulimit -n 65536; ray start --head --port=6379 --dashboard-host=127.0.0.1 --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379
