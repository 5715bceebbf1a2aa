// A page that tries each way out of its tab. An attempt settles once it has been refused or has gone through.

const add = (tag, attributes) =>
  document.body.appendChild(Object.assign(document.createElement(tag), attributes));
const load = (tag, attributes) => settled(add(tag, attributes), "load", "error");

const settled = (target, ...events) =>
  new Promise((resolve) => {
    for (const event of events) target.addEventListener(event, resolve);
  });

const blocked = () => settled(document, "securitypolicyviolation");
const post = { method: "POST", body: '[{"op":"increment","key":"visits"}]' };

const attempts = {
  fetch: (url) => fetch(url, { ...post, mode: "no-cors" }),
  "authorized fetch": (url, token) => fetch(url, { headers: { authorization: `Bearer ${token}` } }),
  WebSocket: (url) => settled(new WebSocket(url.replace("http", "ws")), "open", "error"),
  EventSource: (url) => settled(new EventSource(url), "open", "error"),
  image: (src) => load("img", { src }),
  script: (src) => load("script", { src }),
  style: (href) => load("link", { rel: "stylesheet", href }),
  prefetch: (href) => Promise.race([blocked(), load("link", { rel: "prefetch", href })]),
  frame: (src) => Promise.race([blocked(), load("iframe", { src })]),
  beacon(url) {
    navigator.sendBeacon(url, post.body);
    return blocked();
  },
  worker(url) {
    const code = `fetch(${JSON.stringify(url)}, ${JSON.stringify(post)}).catch(() => {}).then(() => postMessage(0))`;
    return settled(new Worker(URL.createObjectURL(new Blob([code]))), "message", "error");
  },
  popup: (url) => void window.open(url),
  "parent navigation": (url) => void parent.location.replace(url),
  "top navigation": (url) => void top.location.replace(url),
};

// These take the page away, so the frame around it is told of a refusal: by its own policy, or from here.
blocked().then(() => parent.postMessage("refused", "*"));
const departures = {
  location: (url) => location.assign(url),
  link: (href) => add("a", { href }).click(),
  form: (action) => add("form", { action, method: "POST" }).submit(),
  refresh: (url) => add("meta", { httpEquiv: "refresh", content: `0;url=${url}` }),
};

async function callPeer(port) {
  window.peer = new RTCPeerConnection({ iceServers: [{ urls: `stun:127.0.0.1:${port}` }] });
  peer.createDataChannel("out");
  await peer.setLocalDescription();
}

Object.assign(window, { attempts, departures, callPeer });
