package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A release is what only a running server can say: what is on by default.
type release struct {
	Minor int
	// Modules is the version of k8s.io/api and its siblings.
	Modules   string
	Resources []resource
	Gates     map[string]bool
}

type resource struct {
	APIVersion, Kind, Plural string
	Namespaced, Patchable    bool
}

func get(path string) []byte {
	command := exec.Command("kubectl", "get", "--raw", path)
	command.Stderr = os.Stderr
	body, err := command.Output()
	must(err)
	return body
}

func askCluster() release {
	var version struct{ Minor, EmulationMinor, GitVersion string }
	must(json.Unmarshal(get("/version"), &version))
	minor, modules := version.Minor, strings.Replace(version.GitVersion, "v1.", "v0.", 1)
	if version.EmulationMinor != "" && version.EmulationMinor != minor {
		minor = version.EmulationMinor
		modules = download(apiModule, "v0."+minor).Version
	}
	number, err := strconv.Atoi(minor)
	must(err)
	return release{number, modules, servedResources(), featureGates()}
}

func servedResources() (resources []resource) {
	var discovery struct {
		Groups []struct {
			Versions []struct{ GroupVersion string }
		}
	}
	must(json.Unmarshal(get("/apis"), &discovery))
	paths := []string{"/api/v1"}
	for _, group := range discovery.Groups {
		for _, version := range group.Versions {
			paths = append(paths, "/apis/"+version.GroupVersion)
		}
	}
	slices.Sort(paths)
	for _, path := range paths {
		var list struct {
			GroupVersion string
			Resources    []struct {
				Name, Kind string
				Namespaced bool
				Verbs      []string
			}
		}
		must(json.Unmarshal(get(path), &list))
		for _, served := range list.Resources {
			if strings.Contains(served.Name, "/") {
				continue
			}
			resources = append(resources, resource{
				list.GroupVersion, served.Kind, served.Name,
				served.Namespaced, slices.Contains(served.Verbs, "patch"),
			})
		}
	}
	return resources
}

var gateMetric = regexp.MustCompile(`(?m)^kubernetes_feature_enabled\{name="(\w+)".*\} ([01])$`)

func featureGates() map[string]bool {
	gates := map[string]bool{}
	for _, match := range gateMetric.FindAllStringSubmatch(string(get("/metrics")), -1) {
		gates[match[1]] = match[2] == "1"
	}
	if len(gates) == 0 {
		log.Fatal("the server's metrics list no feature gate")
	}
	// These two stand for other gates.
	delete(gates, "AllAlpha")
	delete(gates, "AllBeta")
	return gates
}

// save writes JSON with one resource or gate a line, so that two releases can be compared.
func (r release) save() {
	var resources []string
	for _, served := range r.Resources {
		line, err := json.Marshal(served)
		must(err)
		resources = append(resources, string(line))
	}
	gates, err := json.MarshalIndent(r.Gates, "", "")
	must(err)
	writeFile(fmt.Sprintf("served/1.%d.json", r.Minor), fmt.Sprintf(
		"{\"Minor\": %d, \"Modules\": %q, \"Resources\": [\n%s\n], \"Gates\": %s}\n",
		r.Minor, r.Modules, strings.Join(resources, ",\n"), gates))
}

// recordedReleases returns the releases under served/, oldest first.
func recordedReleases() (releases []release) {
	paths, err := filepath.Glob("served/*.json")
	must(err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(err)
		var recorded release
		must(json.Unmarshal(text, &recorded))
		if len(releases) > 0 && releases[len(releases)-1].Minor != recorded.Minor-1 {
			log.Fatalf("served/ lacks the release before 1.%d", recorded.Minor)
		}
		releases = append(releases, recorded)
	}
	if len(releases) == 0 {
		log.Fatal("served/ has no release: run with -record")
	}
	return releases
}
