package main

import (
	"log"
	"path"
)

// The last modules to declare every kind that was removed before 1.29, such as PodSecurityPolicy.
const modulesWithRemovedKinds = "v0.24.3"

type kindName struct{ apiVersion, kind string }

type kindRow struct {
	// available has the releases that can serve the kind, and served those that do by default.
	available, served releaseSet
	// stored is nil unless some release takes patches for the kind by default.
	stored *resource
	typeID int
}

type kindTable map[kindName]*kindRow

func (k kindTable) row(name kindName) *kindRow {
	if k[name] == nil {
		k[name] = &kindRow{}
	}
	return k[name]
}

// isResource says whether a type has an endpoint of its own, and so a generated client.
func isResource(declared *goType) bool {
	return declared.markers["genclient"] != nil
}

// addDeclared notes the kinds that a release can serve, alpha and beta ones included.
func (k kindTable) addDeclared(minor int, source *source) {
	for apiVersion, pkg := range source.kindPackages() {
		for name, declared := range pkg.types {
			removedIn, isRemoved := pkg.removedIn[name]
			if isResource(declared) && (!isRemoved || minor < removedIn) {
				k.row(kindName{apiVersion, name}).available |= only(minor)
			}
		}
	}
}

// addServed notes the kinds that a release serves by default, and adds their types.
func (k kindTable) addServed(release release, source *source, types *table) {
	packages := source.kindPackages()
	typesOfRelease := walk{types, source, release.Minor, map[*goType]bool{}}
	for _, served := range release.Resources {
		row := k.row(kindName{served.APIVersion, served.Kind})
		row.available |= only(release.Minor)
		row.served |= only(release.Minor)
		if !served.Patchable {
			continue
		}
		pkg := packages[served.APIVersion]
		if pkg == nil || pkg.types[served.Kind] == nil {
			log.Fatalf("no Go type for %s at %s", path.Join(served.APIVersion, served.Kind), source.version)
		}
		// A StatefulSet has claims in its spec, and there their status counts.
		skipStatus := served.Kind != "PersistentVolumeClaim"
		row.stored, row.typeID = &served, typesOfRelease.structure(pkg.types[served.Kind], skipStatus)
	}
}

// addRemoved notes the kinds that went before the oldest known release.
func (k kindTable) addRemoved(source *source, oldest int) {
	for apiVersion, pkg := range source.kindPackages() {
		for name, removedIn := range pkg.removedIn {
			if isResource(pkg.types[name]) && removedIn <= oldest && k[kindName{apiVersion, name}] == nil {
				k.row(kindName{apiVersion, name}).available = only(removedIn) - 1
			}
		}
	}
}
