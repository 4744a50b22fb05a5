"""Effects, judged by a real kube-controller-manager and a real authorizer."""
