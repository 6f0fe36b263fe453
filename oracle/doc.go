// Package oracle states each contract as the plainest code that is right.
//
// It is slow on purpose, and shares nothing with the fast implementations: a mistake in shared
// code would cancel out when the two are compared. Nothing here is safe for concurrent use.
package oracle
