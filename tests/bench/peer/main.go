// Command peer times the Go libraries that Argo CD calls, on a file of cases, and prints one JSON object.
//
// It does only their part of the work: no defaults, no comparison and no report. Finding the last-applied
// annotation and setting up a field manager are not timed.
package main

import (
	"bufio"
	"encoding/json"
	"log"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
)

const passes = 5

type testCase struct {
	Desired, Live       json.RawMessage
	Apply, FieldManager string
}

type job func() error

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func clientJob(c testCase, live unstructured.Unstructured) job {
	object, err := scheme.Scheme.New(live.GroupVersionKind())
	if err != nil {
		return nil
	}
	meta, err := strategicpatch.NewPatchMetaFromStruct(object)
	must(err)
	original := []byte(live.GetAnnotations()["kubectl.kubernetes.io/last-applied-configuration"])
	return func() error {
		patch, err := strategicpatch.CreateThreeWayMergePatch(original, c.Desired, c.Live, meta, true)
		if err == nil {
			_, err = strategicpatch.StrategicMergePatchUsingLookupPatchMeta(c.Live, patch, meta)
		}
		return err
	}
}

var converter = applyconfigurations.NewTypeConverter(scheme.Scheme)

func serverJob(c testCase, kind schema.GroupVersionKind) job {
	if !scheme.Scheme.Recognizes(kind) {
		return nil
	}
	types := scheme.Scheme
	manager, err := managedfields.NewDefaultFieldManager(converter, types, types, types, kind, kind.GroupVersion(), "", nil)
	must(err)
	decoder := scheme.Codecs.UniversalDeserializer()
	return func() error {
		live, _, err := decoder.Decode(c.Live, nil, nil)
		if err != nil {
			return err
		}
		var desired unstructured.Unstructured
		if err := desired.UnmarshalJSON(c.Desired); err != nil {
			return err
		}
		_, err = manager.Apply(live, &desired, c.FieldManager, true)
		return err
	}
}

// micros is the mean time of a job in the fastest pass.
func micros(jobs []job) float64 {
	best := time.Duration(1<<63 - 1)
	for range passes {
		start := time.Now()
		for _, run := range jobs {
			must(run())
		}
		best = min(best, time.Since(start))
	}
	return float64(best.Nanoseconds()) / 1000 / float64(max(len(jobs), 1))
}

func main() {
	file, err := os.Open(os.Args[1])
	must(err)
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 64<<20)

	// The libraries know only built-in kinds. The numbers of the lines that they take let us time the same cases.
	jobs, taken := map[string][]job{}, []int{}
	for number := 0; lines.Scan(); number++ {
		var c testCase
		var live unstructured.Unstructured
		must(json.Unmarshal(lines.Bytes(), &c))
		must(live.UnmarshalJSON(c.Live))
		run := clientJob(c, live)
		if c.Apply == "server" {
			run = serverJob(c, live.GroupVersionKind())
		}
		if run != nil && run() == nil {
			jobs[c.Apply], taken = append(jobs[c.Apply], run), append(taken, number)
		}
	}
	must(lines.Err())
	result := map[string]any{"client": micros(jobs["client"]), "server": micros(jobs["server"]), "taken": taken}
	must(json.NewEncoder(os.Stdout).Encode(result))
}
