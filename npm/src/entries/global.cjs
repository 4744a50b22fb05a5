// The main entry as a classic script finds it: the global that `kubedelta.js` defines.
module.exports = kubedelta;
