// Command schemagen writes the table of built-in kinds, core/src/schema/builtin.rs, to standard output.
//
// The Go types give the fields and what happens to their zero values. The cluster that kubectl points at gives
// the kinds that are served, and their list types, map types and key defaults.
package main

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"slices"
	"sort"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	apiregistration "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
)

// openAPISchema is the part of an OpenAPI schema that reflection cannot see.
type openAPISchema struct {
	Properties  map[string]openAPISchema `json:"properties"`
	Default     json.RawMessage          `json:"default"`
	ListType    string                   `json:"x-kubernetes-list-type"`
	ListMapKeys []string                 `json:"x-kubernetes-list-map-keys"`
	MapType     string                   `json:"x-kubernetes-map-type"`
}

type kind struct {
	apiVersion string
	resource   metav1.APIResource
	typeID     int
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func get(path string, into any) {
	command := exec.Command("kubectl", "get", "--raw", path)
	command.Stderr = os.Stderr
	body, err := command.Output()
	must(err)
	must(json.Unmarshal(body, into))
}

func groupVersions() []string {
	var groups metav1.APIGroupList
	get("/apis", &groups)
	all := []string{"v1"}
	for _, group := range groups.Groups {
		for _, version := range group.Versions {
			all = append(all, version.GroupVersion)
		}
	}
	sort.Strings(all)
	return all
}

func main() {
	must(apiextensions.AddToScheme(scheme.Scheme))
	must(apiregistration.AddToScheme(scheme.Scheme))
	var version struct{ Major, Minor string }
	get("/version", &version)

	table := newTable()
	var kinds []kind
	for _, apiVersion := range groupVersions() {
		path := "/api/v1"
		if apiVersion != "v1" {
			path = "/apis/" + apiVersion
		}
		var document struct {
			Components struct{ Schemas map[string]openAPISchema }
		}
		get("/openapi/v3"+path, &document)
		table.schemas = document.Components.Schemas

		var served metav1.APIResourceList
		get(path, &served)
		for _, resource := range served.APIResources {
			if strings.Contains(resource.Name, "/") || !slices.Contains(resource.Verbs, "patch") {
				continue
			}
			object, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(apiVersion, resource.Kind))
			must(err)
			kinds = append(kinds, kind{apiVersion, resource, table.object(object)})
		}
	}
	table.write(os.Stdout, version.Major+"."+version.Minor, kinds)
}
