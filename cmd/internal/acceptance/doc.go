// Package acceptance tests a control plane and its workers together, in one
// process, through their network interfaces.
package acceptance
