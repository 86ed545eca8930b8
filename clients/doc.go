// Package clients tests the generated clients: on a corpus that Go writes, against
// real servers, and in Chromium, Firefox and WebKit. It needs Node with "npm ci"
// done here, those browsers with their WebDriver servers, the .NET SDK 8 and Mono,
// all of which .ci/run installs.
//
// package.json has playwright-core for the tests of released commits, which run here too.
package clients
