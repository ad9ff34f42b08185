// Package schemas holds what the charts give Chaos Mesh and Grafana to those projects' own types and validation.
package schemas

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"strings"
	"testing"

	"github.com/chaos-mesh/chaos-mesh/api/v1alpha1"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

const role = "app.kubernetes.io/component"

// Chaos Mesh's daemon fails at the seventh.
const objectsPerPod = 6

// render gives the chart's NetworkChaos documents, with these values set.
func render(t *testing.T, values string) []string {
	t.Helper()
	helm := exec.Command("helm", "template", "trial", "../../../charts/testbed", "--namespace=lab",
		"--set=shaper=chaos-mesh,chaos.enabled=true", "--values=-")
	helm.Stdin = strings.NewReader(values)
	output, err := helm.CombinedOutput()
	if err != nil {
		t.Fatalf("helm: %v: %s", err, output)
	}
	var documents []string
	for document := range strings.SplitSeq(string(output), "\n---\n") {
		if strings.Contains(document, "\nkind: NetworkChaos\n") {
			documents = append(documents, document)
		}
	}
	return documents
}

// admit does what the API server and Chaos Mesh's webhooks do with a new object.
func admit(document string) (*v1alpha1.NetworkChaos, error) {
	text, err := yaml.YAMLToJSONStrict([]byte(document))
	if err != nil {
		return nil, err
	}
	chaos := &v1alpha1.NetworkChaos{}
	if faults, err := json.UnmarshalStrict(text, chaos); err != nil || len(faults) > 0 {
		return nil, fmt.Errorf("decoding: %v %v", err, faults)
	}
	if chaos.APIVersion != v1alpha1.SchemeGroupVersion.String() {
		return nil, fmt.Errorf("the API version is %s", chaos.APIVersion)
	}
	if err := chaos.Default(context.Background(), chaos); err != nil {
		return nil, err
	}
	_, err = chaos.ValidateCreate(context.Background(), chaos)
	return chaos, err
}

// impairments gives what each direction is asked for, by "from>to".
func impairments(t *testing.T, values string) map[string]string {
	t.Helper()
	found, objects := map[string]string{}, map[string]int{}
	for _, document := range render(t, values) {
		chaos, err := admit(document)
		if err != nil {
			t.Fatalf("%v in %s", err, document)
		}
		spec := chaos.Spec
		if spec.Action != v1alpha1.NetemAction || spec.Direction != v1alpha1.To {
			t.Errorf("%s is %s, %s", chaos.Name, spec.Action, spec.Direction)
		}
		for _, end := range []v1alpha1.PodSelector{spec.PodSelector, *spec.Target} {
			ours := end.Selector.LabelSelectors["app.kubernetes.io/instance"] == "trial"
			if !ours || end.Mode != v1alpha1.AllMode || fmt.Sprint(end.Selector.Namespaces) != "[lab]" {
				t.Errorf("%s selects %+v", chaos.Name, end)
			}
		}
		var parts []string
		if spec.Delay != nil {
			parts = append(parts, spec.Delay.Latency+"±"+spec.Delay.Jitter)
		}
		if spec.Rate != nil {
			parts = append(parts, spec.Rate.Rate)
		}
		if spec.Loss != nil {
			parts = append(parts, spec.Loss.Loss+"%")
		}
		for _, from := range roles(t, spec.PodSelector) {
			objects[from]++
			for _, to := range roles(t, *spec.Target) {
				direction := from + ">" + to
				if _, twice := found[direction]; twice {
					t.Errorf("two objects impair %s, and they would not stack", direction)
				}
				found[direction] = strings.Join(parts, " ")
			}
		}
		if spec.Rate != nil && len(roles(t, *spec.Target)) > 1 {
			t.Errorf("the targets of %s would share its rate", chaos.Name)
		}
	}
	if objects["resolver"] > objectsPerPod {
		t.Errorf("the resolver's pod has %d objects", objects["resolver"])
	}
	return found
}

func roles(t *testing.T, end v1alpha1.PodSelector) []string {
	t.Helper()
	chosen := end.Selector.ExpressionSelectors
	if len(chosen) != 1 || chosen[0].Key != role || chosen[0].Operator != "In" {
		t.Fatalf("roles are chosen by %+v", chosen)
	}
	return chosen[0].Values
}

func TestManyClientsFitTheResolversPod(t *testing.T) {
	for values, clients := range map[string]int{"clients: 3": 3, "clients: 32\nlinks: {client: {rateBps: 0}}": 32} {
		if got := len(impairments(t, values)); got != 2*(3+clients) {
			t.Errorf("%s: %d directions are impaired", values, got)
		}
	}
}

func TestEachDirectionGetsOneValidObject(t *testing.T) {
	const usual, bare = "10000us±0ms 100000kbit", "link: {delayUs: 0, rateBps: 0}\n"
	// By values, what the link to each role is asked for.
	cases := map[string]map[string]string{
		"{}":                 {"client": usual, "root": usual, "tld": usual, "leaf": usual},
		"zones: {tld: null}": {"client": usual, "root": usual, "leaf": usual},
		bare:                 {},
		"link: {delayUs: 0, rateBps: 0, loss: 0.025}":            {"root": "2.500000%", "tld": "2.500000%", "leaf": "2.500000%"},
		bare + "links: {leaf: {delayUs: 500, jitterUs: 100}}":    {"leaf": "500us±100us"},
		bare + "links: {leaf: {delayUs: 1000000, loss: 1}}":      {"leaf": "1000000us±0ms 100.000000%"},
		bare + "links: {root: {rateBps: 100000000000}}":          {"root": "100000000kbit"},
		bare + "links: {client: {loss: 0.00001}}\nclients: 2":    {"client": "0.001000%", "client-1": "0.001000%"},
		bare + "links: {tld: {loss: 0.1}}\nchaos: {loss: false}": {},
	}
	for values, links := range cases {
		want := map[string]string{}
		for name, asked := range links {
			want["resolver>"+name], want[name+">resolver"] = asked, asked
		}
		if got := impairments(t, values); !maps.Equal(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", values, got, want)
		}
	}
}

func TestNoUpgradeChangesASpec(t *testing.T) {
	before := map[string]*v1alpha1.NetworkChaos{}
	kept := 0
	for _, loss := range []string{"false", "true"} {
		for _, document := range render(t, "links: {leaf: {loss: 0.1}}\nchaos: {loss: "+loss+"}") {
			chaos, err := admit(document)
			if err != nil {
				t.Fatal(err)
			}
			if old, exists := before[chaos.Name]; exists {
				kept++
				if _, err := chaos.ValidateUpdate(context.Background(), old, chaos); err != nil {
					t.Errorf("%s: %v", chaos.Name, err)
				}
			}
			// The backend deletes those that an upgrade replaces by this label.
			if (chaos.Labels["pqlab/lossy"] != "") != strings.Contains(chaos.Name, "-leaf-") {
				t.Errorf("%s has the labels %v", chaos.Name, chaos.Labels)
			}
			before[chaos.Name] = chaos
		}
	}
	if kept != 6 || len(before) != 10 {
		t.Errorf("%d of %d objects were kept; only the leaf link's two should be replaced", kept, len(before))
	}
}

func TestMistakesAreRefused(t *testing.T) {
	document := render(t, "links: {client: {loss: 0.01}}")[0]
	for right, wrong := range map[string]string{
		"latency:":   "Latency:",
		"direction:": "directions:",
		"10000us":    "10000 microseconds",
		"100000kbit": "0.1gbit",
		`"1.000000"`: "1",
		"1.000000":   "1,5",
	} {
		if _, err := admit(strings.Replace(document, right, wrong, 1)); err == nil {
			t.Errorf("%s passed in place of %s", wrong, right)
		}
	}
}
