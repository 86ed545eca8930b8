package gen

import (
	"fmt"
	"go/token"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/quant"
)

// An Enumerator is a constant of an enumeration, as a client has it.
type Enumerator struct {
	Name  string
	Value string // a decimal integer, or the text of a string
	Doc   string
	Owner Owner

	// FormerName, unless it is empty, is what an earlier release called the constant.
	// The client keeps it as a deprecated alias.
	FormerName string
}

// nameConstants names the constants of an enumeration. A constant drops the name of its
// type, so TeamRed is Red. If another constant has that short name, it keeps its whole name.
func (m *Model) nameConstants(decl *Decl, constants []Constant) []Enumerator {
	former := formerNames(decl.Name, constants)
	holders := firstHolders(decl.Name, constants, former)

	enumerators := make([]Enumerator, len(constants))
	for i, c := range constants {
		origin := decl.Type.Origin()
		packageName := strings.TrimSuffix(origin.Text, origin.Name) // with its dot
		owner := Owner{Description: packageName + c.Name, Key: origin.Package + "." + c.Name}
		enumerators[i] = Enumerator{Name: m.renamed(owner.Key, owner.Description), Value: c.Value, Doc: c.Doc, Owner: owner}
		if name := enumerators[i].Name; name != "" {
			holders[name] = i
		}
	}
	for _, i := range exportedFirst(constants) {
		e := &enumerators[i]
		if e.Name != "" {
			continue // the user chose it
		}
		e.Name = firstFree(candidateNames(decl.Name, constants, i), func(name string) bool {
			holder, isHeld := holders[name]
			return !isHeld || holder == i
		})
		holders[e.Name] = i
		if holder, isHeld := holders[former[i]]; isHeld && holder == i && former[i] != e.Name {
			e.FormerName = former[i]
		}
	}
	return enumerators
}

// firstHolders returns, for each name that is spoken for, the index of the constant that
// may have it. A former name stays with its constant, so that no program's value changes.
// The exception is a name that an unexported constant took from an exported constant.
func firstHolders(typeName string, constants []Constant, former []string) map[string]int {
	holders := map[string]int{}
	for i, name := range former {
		// Two constants could get one former name, if one of them was numbered. That never compiled.
		_, isHeld := holders[name]
		isNumbered := name != formerShortName(typeName, constants[i].Name)
		if name != "" && (!isHeld || !isNumbered) {
			holders[name] = i
		}
	}
	for i, c := range constants {
		short := shortName(typeName, c.Name)
		holder, isHeld := holders[short]
		if isHeld && former[i] != "" && token.IsExported(c.Name) && !token.IsExported(constants[holder].Name) {
			holders[short] = i
		}
	}
	return holders
}

// exportedFirst returns the indexes of constants in the order in which they choose names.
func exportedFirst(constants []Constant) []int {
	var exported, unexported []int
	for i, c := range constants {
		if token.IsExported(c.Name) {
			exported = append(exported, i)
		} else {
			unexported = append(unexported, i)
		}
	}
	return append(exported, unexported...)
}

// candidateNames returns the names that a constant would like, the best first.
func candidateNames(typeName string, constants []Constant, i int) []string {
	goName := constants[i].Name
	short, whole := shortName(typeName, goName), Pascal(goName)
	if whole == "" {
		return []string{"Unnamed"} // its name is all underscores
	}
	// If speedMax were called SpeedMax, it would be taken for Go's own SpeedMax.
	isAnothersGoName := whole != goName && slices.ContainsFunc(constants, func(other Constant) bool { return other.Name == whole })
	if !isAnothersGoName {
		return []string{short, whole}
	}
	if !token.IsExported(goName) {
		return []string{short, short + "Unexported"}
	}
	return []string{short}
}

// firstFree returns the first free candidate. If there is none, it numbers the last.
func firstFree(candidates []string, isFree func(name string) bool) string {
	if i := slices.IndexFunc(candidates, isFree); i >= 0 {
		return candidates[i]
	}
	for n := 2; ; n++ {
		if name := fmt.Sprint(candidates[len(candidates)-1], n); isFree(name) {
			return name
		}
	}
}

// shortName drops the type's name from the start of a constant's name, unless that would
// cut a word in two: of the type Mode, ModeChat is Chat, and ModeratedChat stays whole.
func shortName(typeName, goName string) string {
	whole := Pascal(goName)
	rest := strings.TrimPrefix(whole, typeName)
	if first, _ := utf8.DecodeRuneInString(rest); rest == "" || unicode.IsLower(first) {
		return whole
	}
	return Pascal(rest)
}

// formerNames returns what the first release of the generator called each constant, or ""
// for a constant that it missed. Programs use these names, so the rule must never change.
func formerNames(typeName string, constants []Constant) []string {
	names := make([]string, len(constants))
	seen := map[string]bool{}
	place := 0
	for i, c := range constants {
		if c.IsOfAlias {
			continue
		}
		place++
		short := formerShortName(typeName, c.Name)
		names[i] = short
		if seen[short] && short != "" {
			names[i] = fmt.Sprint(short, place)
		}
		seen[short] = true
	}
	return names
}

func formerShortName(typeName, goName string) string {
	if rest := strings.TrimPrefix(Pascal(goName), typeName); rest != "" {
		return Pascal(rest)
	}
	return Pascal(goName)
}

// declareLooseConstants declares each enumeration that no field has as its type in the client:
// the element of a slice that is held as bytes, the type of a field with const, or a type whose
// constants are all of an alias. Those fields keep their types, and the game still gets the constants.
func (m *Model) declareLooseConstants() {
	for _, t := range m.reachable() {
		loose := looseType(t)
		if loose == nil || m.constantsOf(loose) == nil || m.declByGoType[keyOfDecl(loose)] != nil {
			continue
		}
		// A release generated these APIs without the enumeration, so every other name comes first.
		taken := m.typeNames()
		decl := m.addDecl(loose, "")
		decl.Name = firstFree([]string{decl.Name, decl.Name + "Constants"}, func(name string) bool { return !taken[name] })
		m.declOf[loose] = decl
	}
}

// typeNames returns the names of the declared types, of C#'s class for each case, and of each service's client.
func (m *Model) typeNames() map[string]bool {
	names := map[string]bool{}
	for _, decl := range m.Decls {
		names[decl.Name] = true
		if desc.Is[*desc.Union](decl.Type) {
			for _, c := range decl.Members {
				names[decl.Name+c.Name] = true
			}
		}
	}
	for _, service := range m.Services {
		names[service.Name+"Client"] = true
	}
	return names
}

// looseType returns a new description of the number or string in t, or nil if t holds neither.
// No field has that description, so declaring it changes the type of no field.
func looseType(t desc.Type) desc.Type {
	if element := byteElement(t); element != nil {
		return &desc.Number{GoName: *element, Number: quant.Number{Go: quant.GoType{Family: quant.Unsigned, Size: 1}}}
	}
	number, _ := t.(*desc.Number)
	c, isConst := t.(*desc.Const)
	if isConst {
		number = c.Number
	}
	switch {
	case isConst && c.IsArray:
		return nil
	case number != nil:
		loose := *number
		loose.GoName = *t.Origin()
		return &loose
	case isConst || IsPrimitive(t):
		return &desc.String{GoName: *t.Origin()}
	default:
		return nil
	}
}

// byteElement returns the element type of a slice that is held as bytes, or nil.
func byteElement(t desc.Type) *desc.GoName {
	if s, ok := t.(*desc.String); ok && s.IsBytes {
		return &s.Element
	}
	return nil
}
