package schemas

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/bargauge"
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

const dashboards = "../../../charts/pqlab/dashboards"

func init() {
	// Without these, any options and any query would pass.
	schemas := cog.NewRuntime()
	schemas.RegisterPanelcfgVariant(bargauge.VariantConfig())
	schemas.RegisterPanelcfgVariant(stat.VariantConfig())
	schemas.RegisterPanelcfgVariant(timeseries.VariantConfig())
	schemas.RegisterDataqueryVariant(prometheus.VariantConfig())
}

func decode(text []byte) (*dashboard.Dashboard, error) {
	// It gives an empty list, not nil, when all is well, and leaves the panels out.
	if err := new(dashboard.Dashboard).UnmarshalJSONStrict(text); err != nil && err.Error() != "" {
		return nil, err
	}
	board := &dashboard.Dashboard{}
	if err := json.Unmarshal(text, board); err != nil {
		return nil, err
	}
	return board, board.Validate()
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestEveryDashboardFollowsGrafanasSchema(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(dashboards, "*.json"))
	if len(paths) == 0 {
		t.Fatal("there are no dashboards")
	}
	for _, path := range paths {
		board, err := decode(read(t, path))
		if err != nil {
			t.Errorf("%s: %v", path, err)
			continue
		}
		for _, each := range board.Panels {
			if each.Panel == nil {
				continue
			}
			if _, known := cog.ConfigForPanelcfgVariant(each.Panel.Type); !known {
				t.Errorf("%s: register the schema of %s panels above", path, each.Panel.Type)
			}
		}
	}
}

func TestAMisspeltKeyIsRefusedAtEachDepth(t *testing.T) {
	text := read(t, filepath.Join(dashboards, "pqlab-run.json"))
	for _, key := range []string{"refresh", "gridPos", "showLegend", "legendFormat"} {
		if _, err := decode(bytes.ReplaceAll(text, []byte(`"`+key+`"`), []byte(`"misspelt"`))); err == nil {
			t.Errorf("a dashboard passed with another word for %s", key)
		}
	}
}
