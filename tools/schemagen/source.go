package main

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

const apiModule = "k8s.io/api"

// The folders whose subfolders, as GROUP/VERSION, are the packages that declare kinds.
var kindRoots = []string{
	apiModule, "k8s.io/apiextensions-apiserver/pkg/apis", "k8s.io/kube-aggregator/pkg/apis",
}

type module struct{ Version, Dir string }

func download(name, version string) (found module) {
	command := exec.Command("go", "mod", "download", "-json", name+"@"+version)
	command.Stderr = os.Stderr
	text, err := command.Output()
	if err != nil {
		log.Fatalf("%s@%s could not be downloaded: %s", name, version, text)
	}
	must(json.Unmarshal(text, &found))
	return found
}

// A source is the Go declarations of one release. They are parsed and not compiled, since one
// program cannot import two versions of a module, and since the markers are in comments.
type source struct {
	version  string
	folders  map[string]string
	packages map[string]*goPackage
}

type goPackage struct {
	path      string
	types     map[string]*goType
	constants map[string]string
	// removedIn has the minor release from which the server no longer serves a kind.
	removedIn map[string]int
}

// A goType is a type declaration.
type goType struct {
	name       string
	expression ast.Expr
	markers    markers
	pkg        *goPackage
	imports    map[string]string
}

// markers are the comments of the form "+name=value" on a type or a field.
type markers map[string][]string

func markersOf(comments ...*ast.CommentGroup) markers {
	found := markers{}
	for _, comment := range comments {
		for line := range strings.Lines(comment.Text()) {
			if marker, ok := strings.CutPrefix(strings.TrimSpace(line), "+"); ok {
				name, value, _ := strings.Cut(marker, "=")
				found[name] = append(found[name], value)
			}
		}
	}
	return found
}

func (m markers) value(name string) string {
	if len(m[name]) == 0 {
		return ""
	}
	return m[name][0]
}

func newSource(version string) *source {
	return &source{version, map[string]string{}, map[string]*goPackage{}}
}

func (s *source) folderOf(packagePath string) string {
	parts := strings.Split(packagePath, "/")
	name := path.Join(parts[:2]...)
	if s.folders[name] == "" {
		s.folders[name] = download(name, s.version).Dir
	}
	return filepath.Join(s.folders[name], filepath.Join(parts[2:]...))
}

// kindPackages returns the packages that declare kinds, by their apiVersion.
func (s *source) kindPackages() map[string]*goPackage {
	found := map[string]*goPackage{}
	for _, root := range kindRoots {
		registrations, err := filepath.Glob(filepath.Join(s.folderOf(root), "*/v*/register.go"))
		must(err)
		for _, registration := range registrations {
			folder := filepath.Dir(registration)
			version := filepath.Base(folder)
			pkg := s.load(path.Join(root, filepath.Base(filepath.Dir(folder)), version))
			found[path.Join(pkg.constants["GroupName"], version)] = pkg
		}
	}
	return found
}

func (s *source) load(packagePath string) *goPackage {
	if pkg, ok := s.packages[packagePath]; ok {
		return pkg
	}
	pkg := &goPackage{packagePath, map[string]*goType{}, map[string]string{}, map[string]int{}}
	s.packages[packagePath] = pkg
	names, err := filepath.Glob(filepath.Join(s.folderOf(packagePath), "*.go"))
	must(err)
	for _, name := range names {
		base := filepath.Base(name)
		isGenerated := strings.Contains(base, "generated") && !strings.Contains(base, "lifecycle")
		if isGenerated || strings.HasSuffix(base, "_test.go") {
			continue
		}
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, name, nil, parser.ParseComments|parser.SkipObjectResolution)
		must(err)
		pkg.addFile(file)
	}
	return pkg
}

func (pkg *goPackage) addFile(file *ast.File) {
	imports := map[string]string{}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		if spec.Name != nil {
			imports[spec.Name.Name] = imported
		} else {
			imports[path.Base(imported)] = imported
		}
	}
	previousEnd := file.Name.End()
	for _, declaration := range file.Decls {
		switch declaration := declaration.(type) {
		case *ast.FuncDecl:
			pkg.addRemoval(declaration)
		case *ast.GenDecl:
			// A type's markers may stand in a comment of their own, above its documentation.
			comments := commentsBetween(file, previousEnd, declaration.Pos())
			for _, spec := range declaration.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					name := spec.Name.Name
					pkg.types[name] = &goType{name, spec.Type, markersOf(comments...), pkg, imports}
				case *ast.ValueSpec:
					pkg.addConstant(spec)
				}
			}
		}
		previousEnd = declaration.End()
	}
}

func commentsBetween(file *ast.File, from, to token.Pos) (comments []*ast.CommentGroup) {
	for _, comment := range file.Comments {
		if from < comment.Pos() && comment.End() < to {
			comments = append(comments, comment)
		}
	}
	return comments
}

func (pkg *goPackage) addConstant(spec *ast.ValueSpec) {
	if len(spec.Values) != 1 {
		return
	}
	if literal, ok := spec.Values[0].(*ast.BasicLit); ok && literal.Kind == token.STRING {
		pkg.constants[spec.Names[0].Name], _ = strconv.Unquote(literal.Value)
	}
}

// addRemoval reads a method of the form `func (in *Kind) APILifecycleRemoved() { return 1, 22 }`.
func (pkg *goPackage) addRemoval(method *ast.FuncDecl) {
	if method.Name.Name != "APILifecycleRemoved" {
		return
	}
	kind := method.Recv.List[0].Type.(*ast.StarExpr).X.(*ast.Ident).Name
	results := method.Body.List[0].(*ast.ReturnStmt).Results
	minor, err := strconv.Atoi(results[1].(*ast.BasicLit).Value)
	must(err)
	pkg.removedIn[kind] = minor
}

// resolve finds the declaration that a name stands for within another, or nil for one of Go's own.
func (s *source) resolve(within *goType, name ast.Expr) *goType {
	switch name := name.(type) {
	case *ast.Ident:
		return within.pkg.types[name.Name]
	case *ast.SelectorExpr:
		return s.load(within.imports[name.X.(*ast.Ident).Name]).types[name.Sel.Name]
	}
	return nil
}

// underlying follows names to the expression that defines a type.
func (s *source) underlying(within *goType, expression ast.Expr) ast.Expr {
	if named := s.resolve(within, expression); named != nil {
		return s.underlying(named, named.expression)
	}
	return expression
}

// shortName is core.v1.PodSpec for PodSpec in k8s.io/api/core/v1.
func (t *goType) shortName() string {
	group, version := path.Split(t.pkg.path)
	return path.Base(group) + "." + version + "." + t.name
}
