package awkward

// Only a build for browsers has this name.
var strings int
