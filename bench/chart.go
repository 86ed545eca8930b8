package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// writeChart draws a panel for each message: its fastest contenders, with time
// as a bar and size as a number.
func writeChart(path string, standings []standing) error {
	const (
		columns, rows          = 2, 7
		panelWidth, lineHeight = 470, 19
		labelWidth, barWidth   = 150, 170
		panelHeight, top       = (rows + 2) * lineHeight, 44
	)
	standings = slices.DeleteFunc(slices.Clone(standings), func(s standing) bool { return len(s.results) < rows })
	standings = standings[:min(len(standings), 6)]
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">`+"\n",
		columns*panelWidth, top+(len(standings)+columns-1)/columns*panelHeight)
	svg.WriteString(`<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	fmt.Fprintf(&svg, `<text x="12" y="22" font-size="14">Time to encode and decode one message, and its size: the %d fastest. Shorter is better.</text>`+"\n", rows)
	for i, s := range standings {
		x, y := i%columns*panelWidth+12, top+i/columns*panelHeight+lineHeight/2
		fmt.Fprintf(&svg, `<text x="%d" y="%d" font-weight="bold">%s</text>`+"\n", x, y, s.message)
		for _, r := range s.results[:rows] {
			y += lineHeight
			colour, length := "#b6bcc4", int(barWidth*r.ns()/s.results[rows-1].ns())+1
			if strings.HasPrefix(r.name, "pk") {
				colour = "#0b7fab"
			}
			fmt.Fprintf(&svg, `<text x="%d" y="%d">%s</text><rect x="%d" y="%d" width="%d" height="13" fill="%s"/><text x="%d" y="%d">%.0f ns, %.1f B</text>`+"\n",
				x, y, r.name, x+labelWidth, y-11, length, colour, x+labelWidth+length+5, y, r.ns(), r.bytes)
		}
	}
	svg.WriteString("</svg>\n")
	return os.WriteFile(path, []byte(svg.String()), 0o644)
}
