package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"log"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A field is one form of a struct's field. A field that a release changed has two.
type field struct {
	name, zero, defaultJSON string
	typeID                  int
}

// A typeRow is the same in every release. What differs is which fields there are, and which row
// each of them points to.
type typeRow struct {
	name, shape, mergeKey string
	flags, listKeys       []string
	origin, element       int
}

const noElement = -1

// The first rows of the table, by the name of their Rust constant and their shape.
var scalars = [][2]string{
	{"ANY", "Any"}, {"RAW", "Any"}, {"BOOL", "Bool"}, {"INT", "Int"}, {"FLOAT", "Float"},
	{"STR", "Str"}, {"BYTES", "Bytes"}, {"TIME", "Time"}, {"MICRO_TIME", "MicroTime"},
	{"DURATION", "Duration"}, {"QUANTITY", "Quantity"}, {"INT_OR_STR", "IntOrStr"},
}

var goScalars = map[string]string{
	"bool": "BOOL", "string": "STR", "int32": "INT", "int64": "INT", "float64": "FLOAT",
}

// Go types with a JSON form of their own.
var opaque = map[string]string{
	"Time": "TIME", "MicroTime": "MICRO_TIME", "Duration": "DURATION", "Quantity": "QUANTITY",
	"IntOrString": "INT_OR_STR", "RawExtension": "RAW", "FieldsV1": "ANY", "JSON": "ANY",
	"JSONSchemaPropsOrArray": "ANY", "JSONSchemaPropsOrBool": "ANY",
	"JSONSchemaPropsOrStringArray": "ANY",
}

type table struct {
	rows     []typeRow
	interned map[string]int
	// fields has, for each struct's row, the releases that have each form of each field.
	fields map[int]map[field]releaseSet
	// gates has the feature gates that a field's marker names, in the newest release that has one.
	gates map[fieldName][]string
}

type fieldName struct {
	typeID int
	name   string
}

func newTable() *table {
	t := &table{nil, map[string]int{}, map[int]map[field]releaseSet{}, map[fieldName][]string{}}
	for _, scalar := range scalars {
		t.rows = append(t.rows, typeRow{shape: scalar[1], element: noElement})
	}
	t.rows[scalarID("RAW")].flags = []string{"ATOMIC"}
	return t
}

func scalarID(name string) int {
	return slices.IndexFunc(scalars, func(scalar [2]string) bool { return scalar[0] == name })
}

// intern adds a row, unless the table has it. A row with a name is its own origin.
func (t *table) intern(row typeRow) int {
	key := row.name
	if key == "" {
		key = fmt.Sprint(row)
	}
	if _, ok := t.interned[key]; !ok {
		t.interned[key] = len(t.rows)
		if row.name != "" {
			row.origin = len(t.rows)
		}
		t.rows = append(t.rows, row)
	}
	return t.interned[key]
}

// A walk adds the types of one release to the table.
type walk struct {
	*table
	source  *source
	minor   int
	visited map[*goType]bool
}

// A use is what a field's markers and tags say of its type.
type use struct {
	markers markers
	tag     reflect.StructTag
}

func (u use) mapType() string {
	return u.markers.value("mapType") + u.markers.value("structType")
}

func (u use) flags() (flags []string) {
	names := map[string]string{
		"merge": "PATCH_MERGE", "replace": "PATCH_REPLACE", "retainKeys": "RETAIN_KEYS",
	}
	for strategy := range strings.SplitSeq(u.tag.Get("patchStrategy"), ",") {
		if name, ok := names[strategy]; ok {
			flags = append(flags, name)
		}
	}
	if u.mapType() == "atomic" {
		flags = append(flags, "ATOMIC")
	}
	return flags
}

// structure adds a struct. A kind's status never counts as a change, so it is left untyped.
func (w *walk) structure(declared *goType, skipStatus bool) int {
	flags := use{markers: declared.markers}.flags()
	id := w.intern(typeRow{name: declared.shortName(), shape: "Map", flags: flags, element: noElement})
	if w.visited[declared] {
		return id
	}
	w.visited[declared] = true
	if w.fields[id] == nil {
		w.fields[id] = map[field]releaseSet{}
	}
	w.addFields(id, declared, skipStatus)
	return id
}

func (w *walk) addFields(id int, declared *goType, skipStatus bool) {
	for _, goField := range declared.expression.(*ast.StructType).Fields.List {
		tag, _ := strconv.Unquote(goField.Tag.Value)
		how := use{markersOf(goField.Doc), reflect.StructTag(tag)}
		name, options, _ := strings.Cut(how.tag.Get("json"), ",")
		switch {
		case name == "-":
		case name == "":
			w.addFields(id, w.source.resolve(declared, goField.Type), false)
		case name == "status" && skipStatus:
			w.fields[id][field{name: name, zero: "Keep", typeID: scalarID("ANY")}] |= only(w.minor)
		default:
			underlying := w.source.underlying(declared, goField.Type)
			zero := zeroOf(underlying, options)
			defaultJSON := defaultOf(declared.pkg, how.markers.value("default"), underlying, zero)
			typeID := w.typeOf(declared, goField.Type, how)
			w.fields[id][field{name, zero, defaultJSON, typeID}] |= only(w.minor)
			if w.gates[fieldName{id, name}] == nil {
				w.gates[fieldName{id, name}] = how.markers["featureGate"]
			}
		}
	}
}

// zeroOf says what encoding/json does with a field that holds nothing.
func zeroOf(underlying ast.Expr, options string) string {
	_, isStruct := underlying.(*ast.StructType)
	_, isPointer := underlying.(*ast.StarExpr)
	_, isScalar := underlying.(*ast.Ident)
	omitted := strings.Contains(options, "omitempty")
	switch {
	case strings.Contains(options, "omitzero"):
		return "Drop"
	case isStruct:
		return "Fill"
	case omitted && isPointer:
		return "Keep"
	case omitted:
		return "Drop"
	case isScalar:
		return "Fill"
	}
	return "Null"
}

// defaultOf gives the default that OpenAPI publishes: the marker's, or else the zero value of a
// scalar that is always written.
func defaultOf(pkg *goPackage, marker string, underlying ast.Expr, zero string) string {
	if reference, ok := strings.CutPrefix(marker, "ref("); ok {
		value, ok := pkg.constants[strings.TrimSuffix(reference, ")")]
		if !ok {
			log.Fatalf("no constant for the default %s in %s", marker, pkg.path)
		}
		return strconv.Quote(value)
	}
	if marker != "" {
		if !json.Valid([]byte(marker)) {
			log.Fatalf("the default %s in %s is not JSON", marker, pkg.path)
		}
		return marker
	}
	scalar, isScalar := underlying.(*ast.Ident)
	if !isScalar || zero != "Fill" {
		return ""
	}
	return map[string]string{"BOOL": "false", "STR": `""`, "INT": "0", "FLOAT": "0"}[goScalars[scalar.Name]]
}

func (w *walk) typeOf(within *goType, expression ast.Expr, how use) int {
	if named := w.source.resolve(within, expression); named != nil {
		return w.namedType(named, how)
	}
	switch expression := expression.(type) {
	case *ast.StarExpr:
		return w.typeOf(within, expression.X, how)
	case *ast.Ident:
		if name, ok := goScalars[expression.Name]; ok {
			return scalarID(name)
		}
	case *ast.ArrayType:
		if item, ok := expression.Elt.(*ast.Ident); ok && item.Name == "byte" {
			return scalarID("BYTES")
		}
		return w.list(w.typeOf(within, expression.Elt, use{}), how)
	case *ast.MapType:
		row := typeRow{shape: "Map", flags: how.flags(), element: w.typeOf(within, expression.Value, use{})}
		// ResourceList keeps its name, because the server has a rule for it.
		if within.name == "ResourceList" {
			row.name = within.shortName()
		}
		return w.intern(row)
	}
	log.Fatalf("no rule for the type of a field of %s", within.shortName())
	return 0
}

func (w *walk) namedType(named *goType, how use) int {
	if name, ok := opaque[named.name]; ok {
		return scalarID(name)
	}
	if _, isStruct := named.expression.(*ast.StructType); !isStruct {
		return w.typeOf(named, named.expression, how)
	}
	id := w.structure(named, false)
	flags := how.flags()
	if how.mapType() == "" {
		flags = append(flags, use{markers: named.markers}.flags()...)
	}
	if slices.Equal(flags, w.rows[id].flags) {
		return id
	}
	// The field, or an earlier release, says otherwise than the struct's own row.
	return w.intern(typeRow{shape: "Map", flags: flags, origin: id, element: noElement})
}

// list adds a slice. Where no list type is declared, server-side apply goes by the patch strategy.
func (w *walk) list(element int, how use) int {
	row := typeRow{shape: "List", mergeKey: how.tag.Get("patchMergeKey"), flags: how.flags(), element: element}
	listType := how.markers.value("listType")
	merged := listType == "" && slices.Contains(row.flags, "PATCH_MERGE")
	switch {
	case listType == "map":
		row.listKeys = slices.Sorted(slices.Values(how.markers["listMapKey"]))
	case merged && row.mergeKey != "":
		row.listKeys = []string{row.mergeKey}
	case merged || listType == "set":
		row.flags = append(row.flags, "SET")
	}
	return w.intern(row)
}
