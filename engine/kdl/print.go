package kdl

// Print writes nodes as a KDL 2 document.
func Print(_ []*Node) []byte { panic("kdl: printing is not implemented") }
