// Package clients tests the generated clients: on a corpus that Go writes, against
// real servers, and in Chromium. It needs Node with "npm ci" done here, Chromium,
// the .NET SDK 8 and Mono, all of which .ci/run installs.
package clients
