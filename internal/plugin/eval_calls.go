package plugin

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"gate.sh/controller/internal/evidence/calls/outbound"
	"gate.sh/controller/internal/inspect/dryrun"
	"gate.sh/controller/pkg/evaluator"
)

// callOptions are eval's flags for external calls.
type callOptions struct {
	enabled  bool
	allow    outbound.Hosts
	tokenEnv outbound.TokenEnv
	results  []string
}

func (o *callOptions) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.enabled, "external", false, "Make the gates' external calls, with whatever effects they have")
	flags.Var(&o.allow, "external-allow", "Hosts, *.suffixes and CIDRs that calls may reach besides public, private and loopback addresses")
	flags.Var(&o.tokenEnv, "external-token-env", "NAME=host[,host][@namespace,...] lets $NAME expand in tokens for those hosts; may be repeated")
	flags.StringArrayVar(&o.results, "external-result", nil, "NAME=STATUS[:BODY] stands in for the call of that name; may be repeated")
}

// open prepares the calls of one run.
func (o *callOptions) open(client *outbound.Client) (dryrun.Calls, error) {
	calls := dryrun.Calls{Given: map[string]evaluator.Response{}}
	for _, text := range o.results {
		name, response, err := parseResult(text)
		if err != nil {
			return calls, fmt.Errorf("--external-result: %w", err)
		}
		if _, repeated := calls.Given[name]; repeated {
			return calls, fmt.Errorf("--external-result: %q is given twice", name)
		}
		calls.Given[name] = response
	}
	if o.enabled {
		calls.Client = client
	}
	return calls, nil
}

func (o *callOptions) client(world dryrun.World) (*outbound.Client, error) {
	// Unlike the controller's, this loopback is the user's own.
	allow := slices.Clone(o.allow)
	if err := allow.Set("127.0.0.0/8,::1/128"); err != nil {
		return nil, err
	}
	return outbound.New(outbound.Options{Allow: allow, TokenEnv: o.tokenEnv, Secret: dryrun.Secrets(world)}), nil
}

func parseResult(text string) (name string, response evaluator.Response, err error) {
	name, rest, ok := strings.Cut(text, "=")
	if !ok || name == "" {
		return name, response, errors.New("expected NAME=STATUS[:BODY], such as health=200:ok")
	}
	status, body, _ := strings.Cut(rest, ":")
	code, err := strconv.Atoi(status)
	if err != nil || code < 100 || code > 599 {
		return name, response, fmt.Errorf("the status of %q must be a number from 100 to 599", name)
	}
	return name, evaluator.Response{Status: code, Body: body}, nil
}

// describeCall leaves out the URL and the body, which may have secrets.
func describeCall(call dryrun.Call) string {
	prefix := "Call " + call.Request.Name + ": "
	switch response := call.Response; {
	case response.NotMade:
		return prefix + "not made; give --external, or --external-result " + call.Request.Name + "=STATUS[:BODY]"
	case response.Error != "":
		return prefix + response.Error
	case call.Given:
		return fmt.Sprintf("%sstatus %d, from --external-result", prefix, response.Status)
	default:
		return fmt.Sprintf("%sstatus %d", prefix, response.Status)
	}
}
