.PHONY: pqdns coredns
pqdns:
	@scripts/build-pqdns.sh
coredns:
	@scripts/build-coredns.sh
