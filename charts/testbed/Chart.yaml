apiVersion: v2
name: testbed
description: A signed DNS hierarchy with post-quantum keys, a validating resolver and clients, on impaired links
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.29.0-0"
