"""Tests whose judge is a real kube-apiserver."""
