package main

import (
	"encoding/json"
	"fmt"
	"log"
	"reflect"
	"slices"
	"sort"
	"strings"
)

type field struct {
	name, zero, defaultJSON string
	typeID                  int
}

type node struct {
	name, shape, mergeKey string
	flags                 []string
	origin, element       int
	fields                []field
}

const noElement = -1

// The first nodes of the table, by the name of their Rust constant and their shape.
var scalars = [][2]string{
	{"ANY", "Any"}, {"RAW", "Any"}, {"BOOL", "Bool"}, {"INT", "Int"}, {"FLOAT", "Float"}, {"STR", "Str"},
	{"BYTES", "Bytes"}, {"TIME", "Time"}, {"MICRO_TIME", "MicroTime"}, {"DURATION", "Duration"},
	{"QUANTITY", "Quantity"}, {"INT_OR_STR", "IntOrStr"},
}

// Go types with a JSON form of their own.
var opaque = map[string]string{
	"Time": "TIME", "MicroTime": "MICRO_TIME", "Duration": "DURATION", "Quantity": "QUANTITY",
	"IntOrString": "INT_OR_STR", "RawExtension": "RAW", "FieldsV1": "ANY", "JSON": "ANY",
	"JSONSchemaPropsOrArray": "ANY", "JSONSchemaPropsOrBool": "ANY", "JSONSchemaPropsOrStringArray": "ANY",
}

type table struct {
	nodes    []node
	named    map[reflect.Type]int
	interned map[string]int
	schemas  map[string]openAPISchema
}

func newTable() *table {
	t := &table{named: map[reflect.Type]int{}, interned: map[string]int{}}
	for _, scalar := range scalars {
		t.nodes = append(t.nodes, node{shape: scalar[1], element: noElement})
	}
	t.nodes[scalarID("RAW")].flags = []string{"ATOMIC"}
	return t
}

func scalarID(name string) int {
	return slices.IndexFunc(scalars, func(scalar [2]string) bool { return scalar[0] == name })
}

// object adds a kind's type. Its status never counts as a change, so that is left untyped.
func (t *table) object(object any) int {
	return t.structure(reflect.TypeOf(object).Elem(), true)
}

// shortName turns k8s.io/api/core/v1 and PodSpec into core.v1.PodSpec.
func shortName(goType reflect.Type) string {
	parts := strings.Split(goType.PkgPath(), "/")
	return strings.Join(append(parts[len(parts)-2:], goType.Name()), ".")
}

func (t *table) schemaOf(goType reflect.Type) openAPISchema {
	name := strings.Replace(strings.ReplaceAll(goType.PkgPath(), "/", "."), "k8s.io", "io.k8s", 1) + "." + goType.Name()
	found, ok := t.schemas[name]
	if !ok {
		log.Fatalf("the cluster does not publish %s: is it the release that go.mod names?", name)
	}
	return found
}

func (t *table) intern(n node) int {
	key := fmt.Sprint(n)
	if _, ok := t.interned[key]; !ok {
		t.interned[key] = len(t.nodes)
		t.nodes = append(t.nodes, n)
	}
	return t.interned[key]
}

func (t *table) structure(goType reflect.Type, isKind bool) int {
	if id, ok := t.named[goType]; ok {
		return id
	}
	id := len(t.nodes)
	t.named[goType] = id
	published := t.schemaOf(goType)
	n := node{name: shortName(goType), shape: "Map", origin: id, element: noElement}
	if published.MapType == "atomic" {
		n.flags = []string{"ATOMIC"}
	}
	t.nodes = append(t.nodes, n)
	fields := t.fieldsOf(goType, published, isKind)
	sort.Slice(fields, func(a, b int) bool { return fields[a].name < fields[b].name })
	t.nodes[id].fields = fields
	return id
}

func (t *table) fieldsOf(goType reflect.Type, published openAPISchema, isKind bool) (fields []field) {
	for i := range goType.NumField() {
		goField := goType.Field(i)
		name, options, _ := strings.Cut(goField.Tag.Get("json"), ",")
		property := published.Properties[name]
		switch {
		case name == "-":
		case name == "":
			fields = append(fields, t.fieldsOf(goField.Type, published, false)...)
		case name == "status" && isKind:
			fields = append(fields, field{name: name, zero: "Keep", typeID: scalarID("ANY")})
		default:
			typeID := t.typeOf(goField.Type, property, goField.Tag)
			fields = append(fields, field{name, zeroOf(goField.Type, options), defaultOf(property), typeID})
		}
	}
	return fields
}

// zeroOf says what encoding/json does with a field that holds nothing.
func zeroOf(goType reflect.Type, options string) string {
	kind, omitted := goType.Kind(), strings.Contains(options, "omitempty")
	switch {
	case strings.Contains(options, "omitzero"):
		return "Drop"
	case kind == reflect.Struct:
		return "Fill"
	case omitted && kind == reflect.Pointer:
		return "Keep"
	case omitted:
		return "Drop"
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map:
		return "Null"
	}
	return "Fill"
}

func defaultOf(property openAPISchema) string {
	if text, _ := json.Marshal(property.Default); string(text) != "null" && string(text) != "{}" {
		return string(text)
	}
	return ""
}

func (t *table) typeOf(goType reflect.Type, property openAPISchema, tag reflect.StructTag) int {
	if name, ok := opaque[goType.Name()]; ok {
		return scalarID(name)
	}
	flags := flagsOf(property, tag)
	switch goType.Kind() {
	case reflect.Pointer:
		return t.typeOf(goType.Elem(), property, tag)
	case reflect.Bool:
		return scalarID("BOOL")
	case reflect.String:
		return scalarID("STR")
	case reflect.Int32, reflect.Int64:
		return scalarID("INT")
	case reflect.Float64:
		return scalarID("FLOAT")
	case reflect.Slice:
		if goType.Elem().Kind() == reflect.Uint8 {
			return scalarID("BYTES")
		}
		return t.list(t.typeOf(goType.Elem(), openAPISchema{}, ""), property, tag.Get("patchMergeKey"), flags)
	case reflect.Map:
		return t.dictionary(goType, flags)
	case reflect.Struct:
		id := t.structure(goType, false)
		granular := property.MapType == "granular"
		if len(flags) == 0 && !granular {
			return id
		}
		variant := t.nodes[id]
		if granular { // The field overrules its atomic type.
			variant.flags = nil
		}
		variant.name, variant.flags = "", append(flags, variant.flags...)
		return t.intern(variant)
	}
	log.Fatalf("no rule for the Go type %s", goType)
	return 0
}

func flagsOf(property openAPISchema, tag reflect.StructTag) (flags []string) {
	names := map[string]string{"merge": "PATCH_MERGE", "replace": "PATCH_REPLACE", "retainKeys": "RETAIN_KEYS"}
	for _, strategy := range strings.Split(tag.Get("patchStrategy"), ",") {
		if name, ok := names[strategy]; ok {
			flags = append(flags, name)
		}
	}
	if property.MapType == "atomic" {
		flags = append(flags, "ATOMIC")
	}
	return flags
}

// dictionary adds a Go map. ResourceList keeps its name, because the server has a rule for it.
func (t *table) dictionary(goType reflect.Type, flags []string) int {
	n := node{shape: "Map", flags: flags, element: t.typeOf(goType.Elem(), openAPISchema{}, "")}
	if goType.Name() != "ResourceList" {
		return t.intern(n)
	}
	n.name = shortName(goType)
	id := t.intern(n)
	t.nodes[id].origin = id
	return id
}

// list adds a slice. Where no list type is published, server-side apply goes by the patch strategy.
func (t *table) list(element int, property openAPISchema, mergeKey string, flags []string) int {
	keys, merged := property.ListMapKeys, property.ListType == "" && slices.Contains(flags, "PATCH_MERGE")
	if merged && mergeKey != "" {
		keys = []string{mergeKey}
	} else if merged || property.ListType == "set" {
		flags = append(flags, "SET")
	}
	n := node{shape: "List", mergeKey: mergeKey, flags: flags, element: element}
	for _, candidate := range t.nodes[element].fields {
		if slices.Contains(keys, candidate.name) {
			n.fields = append(n.fields, candidate)
		}
	}
	return t.intern(n)
}
