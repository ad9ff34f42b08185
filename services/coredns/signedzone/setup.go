package signedzone

import (
	"fmt"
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
	all, err := loadAll(d.sources)
	if err != nil {
		return plugin.Error(pluginName, err)
	}
	// Collect the parser's garbage now, not while answers are being timed.
	debug.FreeOSMemory()
	dnsserver.GetConfig(c).AddPlugin(func(plugin.Handler) plugin.Handler { return handler{d.settings, all} })
	return nil
}

func loadAll(sources []source) (zones, error) {
	all := zones{}
	for _, s := range sources {
		file, err := os.Open(s.file)
		if err != nil {
			return nil, err
		}
		z, err := load(file, s.origin, s.file)
		file.Close()
		if err != nil {
			return nil, err
		}
		if all[z.apex.owner] != nil {
			return nil, fmt.Errorf("the zone %s is listed twice", s.origin)
		}
		all[z.apex.owner] = z
	}
	for origin := range all {
		if origin != rootName && all.above(origin.parent()) != nil {
			return nil, fmt.Errorf("the zone %s lies inside another; give it a server of its own", origin)
		}
	}
	return all, nil
}

type source struct {
	file   string
	origin name
}

type directive struct {
	settings
	sources []source
}

func (d *directive) parseSource(c *caddy.Controller) error {
	args := c.RemainingArgs()
	if len(args) != 2 {
		return c.Err("expected a zone file and its origin")
	}
	origin, err := parseName(args[1])
	if err != nil {
		return c.Err(err.Error())
	}
	d.sources = append(d.sources, source{args[0], origin})
	return nil
}

// parse reads:
//
//	signedzone FILE ORIGIN {
//	    zone FILE ORIGIN
//	    minimal on|off
//	    compression on|off
//	    max_udp_size BYTES
//	}
func parse(c *caddy.Controller) (directive, error) {
	d := directive{settings: settings{minimal: true, compression: true, maxUDPSize: defaultUDPSize}}
	c.Next()
	if err := d.parseSource(c); err != nil {
		return d, err
	}
	for c.NextBlock() {
		parseLine := d.parseSetting
		if c.Val() == "zone" {
			parseLine = d.parseSource
		}
		if err := parseLine(c); err != nil {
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
		return c.Errf("unknown setting %q; use zone, minimal, compression or max_udp_size", key)
	}
	size, err := strconv.Atoi(value)
	if err != nil || size < dns.MinMsgSize || size > largestUDPSize {
		return c.Errf("%s is %q; use %d to %d", key, value, dns.MinMsgSize, largestUDPSize)
	}
	s.maxUDPSize = uint16(size)
	return nil
}
