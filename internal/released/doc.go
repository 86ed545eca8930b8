// Package released holds no code. Its tests open everything that each past
// release wrote, which is kept in testdata, one folder a release.
//
// They use the public API alone, so that they compile in any checkout.
// docs/architecture.md says how a release adds its folder.
package released
