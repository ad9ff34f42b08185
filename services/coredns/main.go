// Command pqlab-coredns is CoreDNS with only the plugins that a testbed uses.
package main

import (
	"log"

	"github.com/coredns/coredns/core/dnsserver"
	"github.com/coredns/coredns/coremain"
	_ "github.com/coredns/coredns/plugin/bind"
	_ "github.com/coredns/coredns/plugin/errors"
	_ "github.com/coredns/coredns/plugin/metrics"
	"github.com/coredns/coredns/plugin/metrics/vars"
	_ "github.com/coredns/coredns/plugin/timeouts"
	"github.com/prometheus/client_golang/prometheus"

	_ "pqlab/coredns/signedzone"
)

func main() {
	if err := dnsserver.SetDirectives([]string{"timeouts", "bind", "prometheus", "errors", "signedzone"}); err != nil {
		log.Fatal(err)
	}
	// The prometheus plugin reads no rcode from packed bytes, so it would count all of signedzone's as NOERROR.
	prometheus.Unregister(vars.ResponseRcode)
	coremain.Run()
}
