package signedzone

import (
	"bufio"
	"os"
	"runtime/debug"
	"strconv"

	"github.com/coredns/caddy"
	"github.com/coredns/coredns/core/dnsserver"
	"github.com/coredns/coredns/plugin"
	"github.com/miekg/dns"
)

const (
	defaultUDPSize = 1232
	largestUDPSize = 65507 // what an IPv4 datagram holds
)

func init() { plugin.Register(pluginName, setup) }

func setup(c *caddy.Controller) error {
	d, err := parse(c)
	if err != nil {
		return plugin.Error(pluginName, err)
	}
	file, err := os.Open(d.file)
	if err != nil {
		return plugin.Error(pluginName, err)
	}
	defer file.Close()
	z, err := load(bufio.NewReaderSize(file, 1<<16), d.origin, d.file)
	if err != nil {
		return plugin.Error(pluginName, err)
	}
	// Collect the parser's garbage now, not while answers are being timed.
	debug.FreeOSMemory()
	dnsserver.GetConfig(c).AddPlugin(func(plugin.Handler) plugin.Handler { return handler{d.settings, z} })
	return nil
}

type directive struct {
	settings
	file   string
	origin name
}

// parse reads:
//
//	signedzone FILE ORIGIN {
//	    minimal on|off
//	    compression on|off
//	    max_udp_size BYTES
//	}
func parse(c *caddy.Controller) (directive, error) {
	d := directive{settings: settings{minimal: true, compression: true, maxUDPSize: defaultUDPSize}}
	c.Next()
	args := c.RemainingArgs()
	if len(args) != 2 {
		return d, c.Err("expected a zone file and its origin")
	}
	var err error
	d.file = args[0]
	if d.origin, err = parseName(args[1]); err != nil {
		return d, c.Err(err.Error())
	}
	for c.NextBlock() {
		if err := d.parseSetting(c); err != nil {
			return d, err
		}
	}
	if c.Next() {
		return d, plugin.ErrOnce
	}
	return d, nil
}

func (s *settings) parseSetting(c *caddy.Controller) error {
	key, values := c.Val(), c.RemainingArgs()
	if len(values) != 1 {
		return c.Errf("%s takes one value", key)
	}
	value := values[0]
	if flag, ok := map[string]*bool{"minimal": &s.minimal, "compression": &s.compression}[key]; ok {
		if value != "on" && value != "off" {
			return c.Errf("%s is %q; use on or off", key, value)
		}
		*flag = value == "on"
		return nil
	}
	if key != "max_udp_size" {
		return c.Errf("unknown setting %q; use minimal, compression or max_udp_size", key)
	}
	size, err := strconv.Atoi(value)
	if err != nil || size < dns.MinMsgSize || size > largestUDPSize {
		return c.Errf("%s is %q; use %d to %d", key, value, dns.MinMsgSize, largestUDPSize)
	}
	s.maxUDPSize = uint16(size)
	return nil
}
