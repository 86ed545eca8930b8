package inspect

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// The measures of the picture, in pixels.
const (
	margin      = 16
	cell        = 22 // one bit
	byteWidth   = 8*cell + 12
	rowHeight   = cell + 30
	lineHeight  = 20
	charWidth   = 8
	bytesPerRow = 4
	longestText = 56 // in characters
)

const neutral = "#e4e6e9"

var palette = []string{"#8ecae6", "#ffc971", "#a7d98b", "#f4a3b5", "#c5b3ec", "#7fdccb", "#f1e06f", "#f2a97e", "#aebff5", "#d9c2a0"}

// SVG returns a picture of the packet's bits, with a colour for each field, and
// a key. It holds no script or link.
func (p *Packet) SVG() string {
	var body strings.Builder
	colours := map[string]string{"": neutral}
	for i, b := range p.data {
		x, y := byteCorner(i)
		fmt.Fprintf(&body, `<text x="%d" y="%d" fill="#555">byte %d: %02x</text>`+"\n", x, y-6, i, b)
	}
	for _, part := range p.Parts {
		if colours[part.Path] == "" {
			colours[part.Path] = palette[(len(colours)-1)%len(palette)]
		}
		p.drawBits(&body, part, colours[part.Path])
	}

	pathWidth, valueWidth := 0, 0
	for _, part := range p.Parts {
		pathWidth = max(pathWidth, widthOf(part.Path))
		valueWidth = max(valueWidth, widthOf(part.Value))
	}
	valueX := margin + lineHeight + (len("00000 bits")+2)*charWidth + pathWidth + 2*charWidth
	width := max(margin+min(len(p.data), bytesPerRow)*byteWidth, valueX+valueWidth) + margin
	y := margin + (len(p.data)+bytesPerRow-1)/bytesPerRow*rowHeight
	for _, part := range p.Parts {
		y += lineHeight
		size := fmt.Sprintf("%d bits", part.Bits)
		if part.Bits == 1 {
			size = "1 bit"
		}
		fmt.Fprintf(&body, `<rect x="%d" y="%d" width="14" height="14" fill="%s"/>`, margin, y-12, colours[part.Path])
		fmt.Fprintf(&body, `<text x="%d" y="%d" fill="#555">%s</text>`, margin+lineHeight, y, size)
		fmt.Fprintln(&body, label(valueX-pathWidth-2*charWidth, y, part.Path)+label(valueX, y, part.Value))
	}
	if p.Err != nil {
		width = max(width, 2*margin+longestText*charWidth)
		y += lineHeight / 2
		for line := range slices.Chunk([]rune("Stopped: "+printable(p.Err.Error())), (width-2*margin)/charWidth) {
			y += lineHeight
			fmt.Fprintf(&body, `<text x="%d" y="%d" fill="#b3261e">%s</text>`+"\n", margin, y, html.EscapeString(string(line)))
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="monospace" font-size="13" xml:space="preserve">`+"\n"+
		`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n%s</svg>\n", width, y+margin, body.String())
}

func byteCorner(index int) (x, y int) {
	return margin + index%bytesPerRow*byteWidth, margin + lineHeight + index/bytesPerRow*rowHeight
}

func (p *Packet) drawBits(body *strings.Builder, part Part, colour string) {
	fmt.Fprintf(body, `<g text-anchor="middle"><title>%s</title>`+"\n", html.EscapeString(strings.TrimSpace(part.Path+" "+part.Value)))
	part.eachByte(func(index int, mask uint8) {
		left, y := byteCorner(index)
		for bit := range 8 {
			if x := left + (7-bit)*cell; mask>>bit&1 != 0 {
				fmt.Fprintf(body, `<rect x="%d" y="%d" width="%d" height="%[3]d" fill="%s" stroke="#fff"/><text x="%d" y="%d">%d</text>`+"\n",
					x, y, cell, colour, x+cell/2, y+cell-6, p.data[index]>>bit&1)
			}
		}
	})
	body.WriteString("</g>\n")
}

func widthOf(text string) int { return min(len([]rune(text)), longestText) * charWidth }

// label shortens a long text, whose whole is in the title of its bits.
func label(x, y int, text string) string {
	if runes := []rune(text); len(runes) > longestText {
		text = string(runes[:longestText-1]) + "…"
	}
	return fmt.Sprintf(`<text x="%d" y="%d">%s</text>`, x, y, html.EscapeString(text))
}
