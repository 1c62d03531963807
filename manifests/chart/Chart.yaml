apiVersion: v2
name: gate-controller
description: Opens and closes Gates and ClusterGates as the objects that they select change
type: application
version: 0.1.0
appVersion: dev
# The -0 admits versions such as v1.31.4-eks.
kubeVersion: ">= 1.31.0-0"
