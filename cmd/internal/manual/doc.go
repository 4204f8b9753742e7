// Package manual tests the README and the docs, from their Markdown.
//
// Each page is followed from top to bottom in a fresh folder that holds a copy of
// examples. A block's first line says what becomes of it:
//
//	sh           each line runs, and must exit 0, or N if its comment starts "exits N"
//	console      the same for each "$ " line, and its output must be what follows it
//	LANG file=F  is saved as F, and must compile
//	LANG in=F    is a fragment, and must compile inside the frame F
//	LANG needs=N cannot run here, for the reason N; its commands and flags must still exist
//	json         must be JSON
//	text         is not code. Nor is a diagram, which needs no first line
//
// In shown output, "..." stands for any text and an id for any id. Later commands get
// the real one. A server runs until `kill $!` if its line ends in "&", and is otherwise
// stopped once it is ready. Ports become free ones, and https URLs lead to a stand-in.
package manual
