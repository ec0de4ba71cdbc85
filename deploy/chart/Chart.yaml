apiVersion: v2
name: handbrain
description: An agent mesh that runs fleets of AI agents as accountable teams
version: 0.1.0
appVersion: 0.1.0
# For a preStop hook that sleeps.
kubeVersion: '>=1.30.0-0'
