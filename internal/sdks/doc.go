// Package sdks checks the model adapters and the fault server against the vendors'
// official SDKs, and shows how a host makes each SDK a provider. It has only tests,
// and is a module of its own so that no SDK enters the library's go.mod.
package sdks
