// The window of a page that has popped out. The workbench that opened it fills it.

import { followTheme } from "./theme.js";

followTheme(() => {});
opener?.postMessage("window.loaded", location.origin);
