package guardfile

// spec loads the API document that the node names, and makes it c.catalog. It runs
// after base-url, auth and header have filled c.api, and before any sentence is read.
func (c *compiler) spec(n *node) {
	n.errorf("API documents cannot be read yet; write the grants inline")
}
