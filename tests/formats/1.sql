-- A database of format 1, with every kind of record. A later version must open it whole, so it never changes.
-- The test puts the probe in `releases/probe-1`, and its component's digest in place of DIGEST.
CREATE TABLE records (kind TEXT, key TEXT, body TEXT NOT NULL, PRIMARY KEY (kind, key)) STRICT, WITHOUT ROWID;
CREATE TABLE entries (app TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL, UNIQUE (app, key)) STRICT;
PRAGMA user_version = 1;

INSERT INTO entries VALUES ('probe', 'board', CAST('XO' AS BLOB));
INSERT INTO records VALUES
('install', 'probe', '{"app":"probe","publisher":"acme","official":false,"release":{"folder":"probe-1","digest":"d1","component_digest":"DIGEST"},"grants":{"http":["https://ci.example.com"],"agents":{"tools":["search"]},"transcripts":true,"connectors":true},"settings":{"poll":"[]"}}'),
('install', 'gone', '{"app":"gone","publisher":"other","official":false,"release":null,"grants":{"http":[],"transcripts":false,"connectors":false},"settings":{}}'),
('usage', 'probe', '{"app":"probe","bytes":39}'),
('service', 'probe', '{"app":"probe","scopes":["","red"],"borrowed":false}'),
('member', 'probe' || char(10) || 'ann', '{"app":"probe","user":"ann","current":true}'),
('session', 'chat', '{"id":"chat","user":"ann","title":"A game","scope":"red","writable":true,"local":false,"model":"small","chips":["probe"],"activated":["probe__t3"]}'),
('deleted-session', 'old', '{"id":"old"}'),
('tab', '00112233445566778899aabbccddeeff', '{"token":"00112233445566778899aabbccddeeff","app":"probe","user":"ann","session":"chat"}'),
('notice', '0000000000000001', '{"place":1,"app":"probe","kind":"session.deleted","user":"ann","session":"old","data":"{}"}'),
('wake', '0000000000000002', '{"id":"w1","place":2,"app":"probe","session":"chat","user":"ann","message":"Begun.","tools":[],"key":null,"monitor":null,"started":true}'),
('wake', '0000000000000003', '{"id":"w2","place":3,"app":"probe","session":"chat","user":"ann","message":"Your move.","tools":["t1"],"key":"move-1","monitor":null,"started":false}'),
('arm', 'probe' || char(10) || 'watch' || char(10) || 'chat', '{"app":"probe","monitor":"watch","session":"chat","user":"ann"}'),
('private-session', 'p1', '{"id":"p1","place":4,"app":"probe","user":"ann","agent":"scout","model":"large","listening":false}'),
('run', 'r1', '{"id":"r1","place":5,"app":"probe","user":"ann","session":"p1","prompt":"Look.","model":"large","listen":false,"started":false}'),
('observer', 'probe' || char(10) || 'chat', '{"app":"probe","session":"chat","user":"ann"}'),
('sign-in', 'ann', '{"user":"ann","account":"work","secret":"s1"}'),
('cut-off', 'probe' || char(10) || 'ann', '{"app":"probe","user":"ann"}');
