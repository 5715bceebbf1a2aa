// What the host puts before shell.js. The other scripts here are joined, and run in the frame.

declare const APP: string;
declare const FRAME: string;
