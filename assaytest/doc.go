// Package assaytest helps hosts test code that uses models, stores and queues.
package assaytest
