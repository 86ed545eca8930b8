package ts

import (
	"fmt"

	"github.com/pkwire/pk/internal/gen"
)

// A name from Go has two forms. Its public name is what the game imports, and must never
// change. Its inner name is what the module itself calls it. The two differ only if the
// public name would hide something that the runtime uses, so the runtime is free to change.

// takenNames are the public names that nothing from Go may have: JavaScript's own, and those
// of the first release's runtime. Adding or removing a word renames something in users' games.
var takenNames = gen.WordSet(`
	arguments await break case catch class const continue debugger default delete do else enum eval export extends false
	finally for function if implements import in instanceof interface let new null package private protected public return
	static super switch this throw true try typeof undefined var void while with yield

	Array ArrayBuffer AbortSignal ArrayLike BigInt BigUint64Array Float64Array Boolean DataView Date Error Function Infinity
	Iterable JSON Map Math MessageEvent NaN Number Object Partial Pick Promise ReadableStream Record Required Response
	ReturnType Set String Symbol TextDecoder TextEncoder Uint8Array URL WebSocket WritableStream
	fetch performance setTimeout setInterval clearTimeout clearInterval

	Connection Pipes Translated Translators connect protocol translators useTranslators

	PkCallOptions PkCodes PkConnection PkEnding PkError PkErrorKind PkEvent PkFloatTag PkForm PkGrid PkHeld PkInput PkKind
	PkLeads PkListener PkMethod PkNode PkOptions PkOutput PkPiece PkPipe PkPlace PkPort PkProtocol PkQuaternionLike PkReader
	PkRotation PkShape PkSlot PkSnapshots PkSocket PkStats PkStreams PkTime PkTransport PkWebTransport PkWorld PkWriter
	advanced ahead aligned among asBytes beforeZero bigInteger bodyOf byBytes byNumber callMethod checkFloat clamped codeKind
	compareBytes creditOf datagramRoom deframer enter expected fail finish fitFloat fitLength fixedKind framed frames
	fromDate fromFloat16 fromMessage fromUtf8 getCode getCount getKey getLength getMore getPadded getPlace getTerminated
	getTime getVarint gridOf halfOf identity idleWriter ignore inRange indexIn integer isDue isMarked joined keyBytes keyOf
	listOf listed mapKind maxDepth nearest nested noText node nodeSocket nothing packets patchCode patchList patchPlace
	patchText placeOf pointerKind present product pump putCode putItems putLength putPlace putString putTime putVarint
	putZeroed quaternionOf real refuse remoteError roundTo shapeOf single sliceKind structKind subjectOf textKind toDate
	toFloat16 toMessage toUtf8 translatedKind truth unionKind unzigzag utf8 valueOf webSocket webTransport widenedKind
	widthOf within yearOne`)

// moduleNames mean something at the top level of a module, once it is compiled to CommonJS.
var moduleNames = gen.WordSet("exports globalThis module require")

// parameterNames are the variables of a function that reads or writes a struct.
var parameterNames = gen.WordSet("r w v at error")

// publicName returns name, or name and suffix if name is taken.
func publicName(name, suffix string) string {
	if declaration := runtime().byName[name]; takenNames[name] || declaration != nil && declaration.isPublic {
		return name + suffix
	}
	return name
}

// innerName returns what the module itself calls something that it exports.
func innerName(public string) string {
	if runtime().mentions[public] || moduleNames[public] {
		return public + "_"
	}
	return public
}

// nameOf returns the inner name of a declared type.
func nameOf(decl *gen.Decl) string { return innerName(publicName(decl.Name, "Data")) }

// export claims a public name, and returns the start of its declaration, such as
// "export function decodeTile". keyword is "function", "const", "interface" or "type".
func (p *printer) export(keyword, name string, owner gen.Owner) string {
	public := p.exports.Claim(publicName(name, "Data"), owner)
	inner := innerName(public)
	if inner == public {
		return fmt.Sprintf("export %s %s", keyword, public)
	}
	statement := "export"
	if keyword == "interface" || keyword == "type" {
		statement = "export type"
	}
	p.renamings = append(p.renamings, fmt.Sprintf("%s { %s as %s };\n\n", statement, inner, public))
	return fmt.Sprintf("%s %s", keyword, inner)
}

// variableName returns the name of the variable for a field of a struct.
func variableName(member string) string {
	name := gen.Camel(member)
	if takenNames[name] || parameterNames[name] || runtime().byName[name] != nil {
		return name + "_"
	}
	return name
}

// methodName returns a method's name as an interface declares it. Without quotes, new
// would declare a constructor, and runtimeFor would take a name of the runtime's for a call.
func methodName(name string) string {
	if name == "new" || runtime().byName[name] != nil {
		return gen.Quote(name)
	}
	return name
}

// isForbiddenLetter reports whether r is the one letter that JavaScript has in no name.
func isForbiddenLetter(r rune) bool { return r == '\u2e2f' }
