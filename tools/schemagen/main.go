// Command schemagen writes the tables of built-in kinds and of feature gates, for every release
// under served/. With -record, it first adds the release of the cluster that kubectl points at.
package main

import (
	"flag"
	"log"
)

const (
	kindsFile = "../../core/src/model/schema/builtin.rs"
	gatesFile = "../../core/src/apiserver/gates.rs"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	record := flag.Bool("record", false, "record what the cluster that kubectl points at serves")
	flag.Parse()
	if *record {
		askCluster().save()
	}
	releases := recordedReleases()
	types, kinds := newTable(), kindTable{}
	// The newest comes first, so that a type's own row says how it is today.
	for at := len(releases) - 1; at >= 0; at-- {
		release := releases[at]
		source := newSource(release.Modules)
		kinds.addDeclared(release.Minor, source)
		kinds.addServed(release, source, types)
	}
	kinds.addRemoved(newSource(modulesWithRemovedKinds), releases[0].Minor)

	known := span{releases[0].Minor, releases[len(releases)-1].Minor}
	writeFile(kindsFile, kindsSource(known, types, kinds))
	writeFile(gatesFile, gatesSource(known, releases, types))
}
