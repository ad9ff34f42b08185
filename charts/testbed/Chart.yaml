apiVersion: v2
name: testbed
description: A signed DNS hierarchy with post-quantum keys, a validating resolver and clients, on impaired links
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
