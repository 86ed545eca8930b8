package gen

import (
	"cmp"
	"encoding/binary"
	"regexp"
	"slices"

	"github.com/pkwire/pk/internal/desc"
)

// A Call is a unary method of a Connect service.
type Call struct {
	Path           string
	Request, Reply Body
}

// A Body is a call's message, with the version that the call records.
type Body struct {
	*desc.Message
	Version int
}

// Check returns the start of the body's fingerprint, by which its receiver knows its type.
func (b Body) Check() uint32 { return uint32(b.Fingerprint() >> 32) }

// Prefix returns the bytes that start the body: its version and its check.
func (b Body) Prefix() []byte {
	version := binary.AppendUvarint(nil, uint64(b.Version))
	return binary.BigEndian.AppendUint32(version, b.Check())
}

// A Service is the calls whose paths name the same service.
type Service struct {
	Name    string
	Owner   Owner
	Methods []Method
}

// A Method is a call with its name.
type Method struct {
	Call
	Name  string
	Owner Owner
}

// callPath matches "/shop.v1.Shop/Buy". Its groups are "/shop.v1.Shop", "Shop" and "Buy".
var callPath = regexp.MustCompile(`^(/(?:[\w.]*\.)?(\w+))/(\w+)$`)

// addMethod adds a call to its service. It reports false if the call's path is malformed.
func (m *Model) addMethod(call Call) (Method, bool) {
	groups := callPath.FindStringSubmatch(call.Path)
	if groups == nil {
		m.failf("%q is not the path of a call; write one such as /Shop/Buy", call.Path)
		return Method{}, false
	}
	service := m.service(groups[1], groups[2])
	method := Method{Call: call, Owner: Owner{Description: "the call " + call.Path, Key: call.Path}}
	method.Name = m.required(cmp.Or(m.renamed(call.Path), Pascal(groups[3])), method.Owner)
	for _, other := range service.Methods {
		switch {
		case other.Path == call.Path:
			m.failf("the call %s is listed twice", call.Path)
		case other.Name == method.Name:
			m.errs = append(m.errs, clash(other.Owner, method.Owner, method.Name))
		}
	}
	service.Methods = append(service.Methods, method)
	return method, true
}

// service returns the service at a path, and adds it if it is new.
func (m *Model) service(path, lastWord string) *Service {
	owner := Owner{Description: "the service " + path, Key: path}
	name := m.required(cmp.Or(m.renamed(path), Pascal(lastWord)), owner)
	if i := slices.IndexFunc(m.Services, func(s Service) bool { return s.Name == name }); i >= 0 {
		return &m.Services[i]
	}
	m.Services = append(m.Services, Service{Name: name, Owner: owner})
	return &m.Services[len(m.Services)-1]
}
