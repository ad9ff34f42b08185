// Command pqlab-coredns is CoreDNS with only the plugins that a testbed uses.
package main

import (
	"log"

	"github.com/coredns/coredns/core/dnsserver"
	"github.com/coredns/coredns/coremain"
	_ "github.com/coredns/coredns/plugin/bind"
	_ "github.com/coredns/coredns/plugin/errors"
	_ "github.com/coredns/coredns/plugin/timeouts"

	_ "pqlab/coredns/signedzone"
)

func main() {
	if err := dnsserver.SetDirectives([]string{"timeouts", "bind", "errors", "signedzone"}); err != nil {
		log.Fatal(err)
	}
	coremain.Run()
}
