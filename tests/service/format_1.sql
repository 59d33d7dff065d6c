-- A store of format 1, made by a scripted run. Never edit it: every later release must open it whole.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE annotations (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    id INTEGER NOT NULL,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    side TEXT NOT NULL,
    task INTEGER NOT NULL,
    helper TEXT,
    author TEXT NOT NULL,
    author_name TEXT NOT NULL,
    seconds REAL,
    skipped INTEGER NOT NULL,
    result TEXT NOT NULL,
    retracted INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (project, id, created_at)
);
INSERT INTO "annotations" VALUES(1,40,'2027-01-02T18:09:26.955642Z','2027-01-02T18:09:26.955668Z','own',305,NULL,'1','demo@example.com',9.0,0,'[{"id": "at2", "from_name": "spans", "to_name": "text", "type": "labels", "value": {"start": 2, "end": 7, "text": "great", "labels": ["praise"]}}, {"id": "at8", "from_name": "spans", "to_name": "text", "type": "labels", "value": {"start": 8, "end": 12, "text": "book", "labels": ["keyword"]}}, {"type": "relation", "from_id": "at2", "to_id": "at8", "direction": "right"}, {"from_name": "label", "to_name": "text", "type": "choices", "value": {"choices": ["good"]}}]',0);
INSERT INTO "annotations" VALUES(1,41,'2027-01-02T18:09:29.120112Z','2027-01-02T18:09:29.120138Z','own',317,'082d2b7b-bd20-4509-933b-dfa385594142','1','demo@example.com',4.0,0,'[{"from_name": "rules", "to_name": "text", "type": "choices", "value": {"choices": ["r5b6692e7"]}}]',0);
INSERT INTO "annotations" VALUES(1,42,'2027-01-02T18:09:29.434363Z','2027-01-02T18:09:29.434391Z','own',309,NULL,'1','demo@example.com',NULL,0,'[{"from_name": "label", "to_name": "text", "type": "choices", "value": {"choices": ["bad"]}}]',0);
INSERT INTO "annotations" VALUES(1,43,'2027-01-02T18:09:29.794291Z','2027-01-02T18:09:29.794313Z','own',310,NULL,'1','demo@example.com',NULL,1,'[]',0);
INSERT INTO "annotations" VALUES(1,44,'2027-01-02T18:09:30.124627Z','2027-01-02T18:09:30.124651Z','own',311,NULL,'1','demo@example.com',NULL,0,'[{"from_name": "label", "to_name": "text", "type": "choices", "value": {"choices": ["good"]}}]',1);
CREATE TABLE documents (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    position INTEGER NOT NULL,
    draw INTEGER NOT NULL,   -- a hash of the text, the same for duplicates; it picks evaluation rows
    digest INTEGER NOT NULL, -- a hash of parts and fields, to notice an edit
    parts TEXT NOT NULL,     -- JSON: the text of each Text tag
    fields TEXT NOT NULL     -- JSON: metadata
);
INSERT INTO "documents" VALUES(1,0,6646595266523255,6278616520159511,'["A great book"]','{"id": "000", "channel": "email"}');
INSERT INTO "documents" VALUES(1,1,8034516522149539,6990763722249920,'["A great film"]','{"id": "001", "channel": "chat"}');
INSERT INTO "documents" VALUES(1,2,1643335193500758,5979153651124907,'["A great song"]','{"id": "002", "channel": "email"}');
INSERT INTO "documents" VALUES(1,3,5022588634255143,627222004877998,'["A great caf\u00e9"]','{"id": "003", "channel": "chat"}');
INSERT INTO "documents" VALUES(1,4,7001993870189345,6352599175033558,'["A dull book"]','{"id": "004", "channel": "email"}');
INSERT INTO "documents" VALUES(1,5,5288673609010478,5549154000711151,'["A dull film"]','{"id": "005", "channel": "chat"}');
INSERT INTO "documents" VALUES(1,6,1536962757546346,5225409117862516,'["A dull song"]','{"id": "006", "channel": "email"}');
INSERT INTO "documents" VALUES(1,7,8813821138083866,4585521045151875,'["A dull caf\u00e9"]','{"id": "007", "channel": "chat"}');
INSERT INTO "documents" VALUES(1,8,3761695692951905,3151065400840857,'["A plain book"]','{"id": "008", "channel": "email"}');
INSERT INTO "documents" VALUES(1,9,495252714862345,3918399322535014,'["A plain film"]','{"id": "009", "channel": "chat"}');
INSERT INTO "documents" VALUES(1,10,2084309402562956,5263631807199348,'["A plain song"]','{"id": "0010", "channel": "email"}');
INSERT INTO "documents" VALUES(1,11,4279302654138821,279918863488234,'["A plain caf\u00e9"]','{"id": "0011", "channel": "chat"}');
INSERT INTO "documents" VALUES(1,12,359661282330573,337133230250565,'["A dull caf\u00e9, edited"]','{"id": "007", "channel": "chat"}');
CREATE TABLE edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    author TEXT NOT NULL,
    made_at TEXT NOT NULL,
    changes TEXT NOT NULL,  -- JSON
    undone_by TEXT,
    undone_at TEXT
);
INSERT INTO "edits" VALUES(1,1,'owner','2027-01-02T18:09:34.692546Z','[{"kind":"concept","name":"item","entries":["book","/films?/"]},{"kind":"rename","name":"item","new_name":"thing"},{"kind":"rule","rule":"\"dull\" before @thing -> bad","on":true},{"kind":"rule","rule":"field(\"channel\") = \"chat\" -> good","on":false}]',NULL,NULL);
CREATE TABLE gold (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    draw INTEGER NOT NULL,
    label TEXT NOT NULL,
    PRIMARY KEY (project, draw)
) WITHOUT ROWID;
INSERT INTO "gold" VALUES(1,495252714862345,'good');
INSERT INTO "gold" VALUES(1,2084309402562956,'bad');
INSERT INTO "gold" VALUES(1,4279302654138821,'bad');
CREATE TABLE helpers (
    id TEXT PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    review_of TEXT,        -- the annotation that it reviews; none for proposals
    rules TEXT NOT NULL,   -- JSON: the rules shown
    ticked TEXT NOT NULL,  -- JSON: those ticked in advance
    unsent TEXT,           -- JSON: the task, until Label Studio is known to have it
    planned_at REAL NOT NULL,
    UNIQUE (project, review_of)
);
INSERT INTO "helpers" VALUES('082d2b7b-bd20-4509-933b-dfa385594142',1,'40 2027-01-02T18:09:26.955642Z','["@praise -> good", "\"book\" -> good", "@praise before \"book\" -> good"]','[]',NULL,1.79891336720248889925e+09);
INSERT INTO "helpers" VALUES('6e74b096-6db5-4684-8a22-d6a21a81607f',1,NULL,'["\"a\" -> good", "\"film\" -> good", "\"caf\u00e9\" -> good", "\"song\" -> good", "\"dull\" -> bad"]','[]',NULL,1.79891336965552067761e+09);
CREATE TABLE projects (
    key INTEGER PRIMARY KEY AUTOINCREMENT,  -- ours, since Label Studio can reuse an id
    record TEXT NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0     -- rises with every change that a model should learn of
);
INSERT INTO "projects" VALUES(1,'{"own":{"id":2,"created_at":"2027-01-02T18:09:14.284805Z","read_until":"2027-01-02T18:09:32+00:00"},"source":null,"title":"Format 1","config":"<View className=\"dpbd\">\n  <Style>\n    .dpbd { max-width: 920px; }\n    .dpbd .dpbd-demonstration { display: flex; flex-direction: column; }\n    .dpbd .dpbd-ask-why, .dpbd .dpbd-ask-class, .dpbd .dpbd-ask-audit { order: -2; }\n    .dpbd .dpbd-labels { order: -1; display: flex; align-items: baseline; gap: 12px; }\n    .dpbd .dpbd-labels :is(h3, h4, h5), .dpbd .dpbd-help :is(h3, h4, h5) { margin: 0 !important; font-size: 13px; font-weight: 400; line-height: 1.5; opacity: 0.72; }\n    .dpbd .dpbd-hidden, .dpbd .dpbd-rules, .dpbd .dpbd-ask-class, .dpbd .dpbd-ask-audit { display: none; }\n    .dpbd:has(.dpbd-screen) .dpbd-rules { display: block; }\n    .dpbd:has(.dpbd-screen) .dpbd-demonstration { display: none; }\n    .dpbd:has(.dpbd-hidden input:checked) .dpbd-ask-why { display: none; }\n    .dpbd:has(input[name=\"dpbd-class\"]:checked) .dpbd-ask-class { display: block; }\n    .dpbd:has(input[name=\"dpbd-audit\"]:checked) .dpbd-ask-audit { display: block; }\n    .dpbd [class^=dpbd-ask] :is(h3, h4), .dpbd .dpbd-title { margin: 0 0 4px !important; font-size: 18px; font-weight: 600; }\n    .dpbd .dpbd-note { font-size: 13px; font-weight: 400; line-height: 1.5; opacity: 0.72; }\n    .dpbd .dpbd-document, .dpbd .dpbd-quote { margin: 12px 0; padding: 12px 16px; border: 1px solid #8885; border-radius: 8px; unicode-bidi: plaintext; overflow-wrap: anywhere; }\n    .dpbd .dpbd-document { font-size: 17px; line-height: 1.7; }\n    .dpbd .dpbd-quote { max-height: 9.5em; overflow-y: auto; font-size: 15px; line-height: 1.55; }\n    .dpbd mark { padding: 0 2px; border-radius: 3px; background: #f5c51866; color: inherit; }\n    .dpbd .dpbd-quote sup { padding-left: 2px; opacity: 0.75; }\n    .dpbd .dpbd-rules .lsf-choices { display: flex; flex-flow: row wrap; margin: 8px 0 0; }\n    .dpbd .dpbd-rules label { align-items: flex-start; font-weight: 400; }\n    .dpbd .dpbd-rules .ant-checkbox { top: 4px; }\n    .dpbd .dpbd-rules .lsf-choice__item { padding: 0; }\n    .dpbd .dpbd-rules .lsf-choice { width: auto; }\n    .dpbd .dpbd-rules .lsf-choice:has(.dpbd-rule) { position: relative; flex: 1 0 100%; padding: 7px 0 5px; border-top: 1px solid #8883; }\n    .dpbd .dpbd-rules .lsf-choice:has(.dpbd-rule) sup { position: absolute; top: 18px; right: 14px; opacity: 0.7; }\n    .dpbd .dpbd-rules .lsf-choice:has(.dpbd-group) { margin-top: 32px; }\n    .dpbd .dpbd-rules .lsf-choice:has(.dpbd-graded) { flex: 1 0 60%; max-width: calc(100% - 260px); }\n    .dpbd .dpbd-rules .lsf-choice:has(.dpbd-grade) { padding-top: 7px; border-top: 1px solid #8883; }\n    .dpbd .dpbd-rules .lsf-choice:has(.dpbd-grade.dpbd-first) { margin-top: 32px; }\n    .dpbd .dpbd-rules .lsf-choice:has(.dpbd-grade) sup { display: none; }\n    .dpbd .dpbd-grade { display: block; line-height: 24px; font-size: 12px; opacity: 0.72; white-space: nowrap; }\n    .dpbd .dpbd-rule { display: block; padding-right: 32px; font-size: 15px; line-height: 1.55; overflow-wrap: anywhere; }\n    .dpbd .dpbd-rule b { font-weight: 700; }\n    .dpbd .dpbd-rule i { font-style: normal; opacity: 0.72; }\n    .dpbd .dpbd-class { padding: 1px 8px; border-radius: 10px; background: #4c8bf533; font-weight: 600; }\n    .dpbd .dpbd-group { position: absolute; top: -26px; left: 0; font-size: 14px; white-space: nowrap; }\n    .dpbd .dpbd-figures { margin-left: 10px; white-space: nowrap; font-size: 12px; opacity: 0.72; }\n    .dpbd .dpbd-example { display: block; font-size: 13px; line-height: 1.45; opacity: 0.8; unicode-bidi: plaintext; }  </Style>\n  <Markdown value=\"$dpbd_banner\"/>\n  <View className=\"dpbd-demonstration\">\n    <View className=\"dpbd-ask-why\">\n      <Header value=\"Highlight the words that decide the class, then pick it\" size=\"4\"/>\n    </View>\n    <View className=\"dpbd-ask-class\">\n      <Header value=\"Just pick the class. Highlights are optional here\" size=\"4\"/>\n    </View>\n    <View className=\"dpbd-ask-audit\">\n      <Header value=\"Quality check: just pick the class\" size=\"4\"/>\n    </View>\n<!-- dpbd: your config -->\n<View>\n  <View className=\"dpbd-document\">\n    <Text name=\"text\" value=\"$text\" granularity=\"word\"/>\n  </View>\n  <View className=\"dpbd-classes\">\n    <Choices name=\"label\" toName=\"text\" choice=\"single-radio\" showInline=\"true\">\n      <Choice value=\"good\" hotkey=\"1\"/>\n      <Choice value=\"bad\" hotkey=\"2\"/>\n    </Choices>\n  </View>\n</View>\n<!-- dpbd: end of your config -->\n    <View className=\"dpbd-labels\">\n      <Labels name=\"spans\" toName=\"text\">\n        <Label value=\"keyword\" background=\"#d9a400\" hotkey=\"k\"/>\n<!-- dpbd: concepts -->\n      <Label value=\"praise\" background=\"#3aa76d\"/>\n      <!-- dpbd: end of concepts -->\n      </Labels>\n    </View>\n    <View className=\"dpbd-concept\" visibleWhen=\"region-selected\" whenTagName=\"spans\">\n      <TextArea name=\"concept\" toName=\"text\" perRegion=\"true\" rows=\"1\" maxSubmissions=\"1\"\n                editable=\"true\" placeholder=\"File this highlight under a concept: type a name, then Enter\"/>\n    </View>\n    <View className=\"dpbd-help\">\n      <Header value=\"Press k, then drag over words. Click a highlight to file it under a new concept, or to link it to another with Alt+R. Grey marks are known concepts and entities, not your answer.\" size=\"4\"/>\n    </View>\n  </View>\n  <View className=\"dpbd-rules\">\n    <Choices name=\"rules\" toName=\"text\" choice=\"multiple\" Value=\"$candidates\">\n      <Choice value=\"_placeholder\" style=\"display:none\" hotkey=\"ctrl+alt+shift+f19\"/>\n    </Choices>\n  </View>\n  <View className=\"dpbd-hidden\">\n    <Choices name=\"ask\" toName=\"text\" choice=\"single\">\n      <Choice value=\"dpbd-class\" hotkey=\"ctrl+alt+shift+f19\"/>\n      <Choice value=\"dpbd-audit\" hotkey=\"ctrl+alt+shift+f19\"/>\n    </Choices>\n    <Labels name=\"hints\" toName=\"text\">\n      <Label value=\"known\" background=\"#9aa0a6\" hotkey=\"ctrl+alt+shift+f19\"/>\n    </Labels>\n  </View>\n</View>","prefix":"","label_control":"label","language":"en","options":{"mode":"default","label_model":"default","end_model":"default","encoder":"none","descriptions":{}},"field_names":["id","channel"],"backend_url":"http://127.0.0.1:39835","polling_reason":null,"evaluation_share":0.8000000000000002,"claims_queue":false,"active":true,"settings_before":{},"guide":"<h3>Show why, and rules do the rest</h3>\n<ol>\n  <li><b>Highlight</b> the words that decide the class: press <kbd>k</kbd>, then drag. Do that for each highlight.</li>\n  <li>If two highlights matter together, <b>link</b> them: click one, press <kbd>Alt+R</kbd>, click the other.</li>\n  <li>To group similar words, click a highlight and type a <b>concept</b> name, such as <i>praise</i>.</li>\n  <li>Pick the <b>class</b> and submit with <kbd>Ctrl+Enter</kbd>. A class with no highlight is a fine answer.</li>\n  <li>When <b>rules</b> come up, tick those that would be right for most documents.</li>\n</ol>\n<p>Always start from <b>Label All Tasks</b>, so that the most useful documents come first.</p>\n<p>The project''s owner follows progress on the <a href=\"http://127.0.0.1:39835\" rel=\"noopener\">dashboard</a>.</p>","connected_at":"2027-01-02T18:09:15.662607Z","views":[3,4],"artefact":"artefacts/1/000000012-5657f2c4"}',12);
CREATE TABLE queue (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    task INTEGER NOT NULL,
    prediction INTEGER NOT NULL,
    score REAL NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (project, task)
);
INSERT INTO "queue" VALUES(1,305,76,0.8999992,'[{"from_name": "ask", "to_name": "text", "type": "choices", "value": {"choices": ["dpbd-class"]}}]');
INSERT INTO "queue" VALUES(1,310,78,0.8999994,'[{"from_name": "ask", "to_name": "text", "type": "choices", "value": {"choices": ["dpbd-class"]}}]');
INSERT INTO "queue" VALUES(1,309,75,0.8999989,'[{"from_name": "ask", "to_name": "text", "type": "choices", "value": {"choices": ["dpbd-class"]}}]');
INSERT INTO "queue" VALUES(1,308,83,0.8999989,'[{"from_name": "ask", "to_name": "text", "type": "choices", "value": {"choices": ["dpbd-class"]}}, {"id": "hint2", "from_name": "hints", "to_name": "text", "type": "labels", "value": {"start": 2, "end": 7, "text": "great", "labels": ["known"]}, "meta": {"text": ["concept: praise"]}}]');
INSERT INTO "queue" VALUES(1,307,82,0.8999986,'[{"from_name": "ask", "to_name": "text", "type": "choices", "value": {"choices": ["dpbd-class"]}}, {"id": "hint2", "from_name": "hints", "to_name": "text", "type": "labels", "value": {"start": 2, "end": 7, "text": "great", "labels": ["known"]}, "meta": {"text": ["concept: praise"]}}]');
INSERT INTO "queue" VALUES(1,311,80,0.8999988,'[{"from_name": "ask", "to_name": "text", "type": "choices", "value": {"choices": ["dpbd-class"]}}]');
INSERT INTO "queue" VALUES(1,318,85,0.8999982,'[]');
INSERT INTO "queue" VALUES(1,313,77,0.8999983,'[{"from_name": "ask", "to_name": "text", "type": "choices", "value": {"choices": ["dpbd-class"]}}, {"id": "hint8", "from_name": "hints", "to_name": "text", "type": "labels", "value": {"start": 8, "end": 12, "text": "book", "labels": ["known"]}, "meta": {"text": ["concept: thing"]}}]');
INSERT INTO "queue" VALUES(1,312,86,0.8999984,'[{"from_name": "ask", "to_name": "text", "type": "choices", "value": {"choices": ["dpbd-class"]}}]');
INSERT INTO "queue" VALUES(1,306,81,0.8999985,'[{"from_name": "ask", "to_name": "text", "type": "choices", "value": {"choices": ["dpbd-class"]}}, {"id": "hint2", "from_name": "hints", "to_name": "text", "type": "labels", "value": {"start": 2, "end": 7, "text": "great", "labels": ["known"]}, "meta": {"text": ["concept: praise"]}}, {"id": "hint8", "from_name": "hints", "to_name": "text", "type": "labels", "value": {"start": 8, "end": 12, "text": "film", "labels": ["known"]}, "meta": {"text": ["concept: thing"]}}]');
CREATE TABLE shards (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    first INTEGER NOT NULL,
    count INTEGER NOT NULL,
    key TEXT NOT NULL,
    PRIMARY KEY (project, first)
) WITHOUT ROWID;
INSERT INTO "shards" VALUES(1,0,13,'914abe27fb72bb93c5cbfc33cef2735a');
CREATE TABLE steps (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    made_at TEXT NOT NULL,
    figures TEXT NOT NULL,  -- JSON
    PRIMARY KEY (project, revision)
);
INSERT INTO "steps" VALUES(1,3,'2027-01-02T18:09:23.469926Z','{"classes": 2198595734, "seconds": 0, "label_seconds": 0, "answers": 0, "answered_until": "", "last_edit": 0, "undone": [], "coverage": 0.0, "packed": {"documents": "eJzjYmBgAAAALAAL", "end_model": "eJxjYGBgAAAABAAB", "label_model": "eJz7////fwAJ+gP9"}}');
INSERT INTO "steps" VALUES(1,4,'2027-01-02T18:09:27.502025Z','{"classes":2198595734,"seconds":9.0,"label_seconds":9.0,"answers":1,"answered_until":"2027-01-02T18:09:26.955668Z","last_edit":0,"undone":[],"coverage":0.0,"packed":{"documents":"eJzjYmBgAAAALAAL","end_model":"eJxjZGBgAAAACAAC","label_model":"eJz7////fwAJ+gP9","labels_only":"eJxjZGBgAAAACAAC"}}');
INSERT INTO "steps" VALUES(1,5,'2027-01-02T18:09:29.550121Z','{"classes": 2198595734, "seconds": 13.0, "label_seconds": 9.0, "answers": 2, "answered_until": "2027-01-02T18:09:29.120138Z", "last_edit": 0, "undone": [], "coverage": 0.3333333333333333, "packed": {"documents": "eJzjYmBgAAAALAAL", "end_model": "eJxjZGBgAAAACAAC", "label_model": "eJz7////fwAJ+gP9"}}');
INSERT INTO "steps" VALUES(1,6,'2027-01-02T18:09:29.874176Z','{"classes":2198595734,"seconds":13.0,"label_seconds":9.0,"answers":3,"answered_until":"2027-01-02T18:09:29.434391Z","last_edit":0,"undone":[],"coverage":0.3333333333333333,"packed":{"documents":"eJzjYmBgAAAALAAL","end_model":"eJxjZGBgAAAACAAC","label_model":"eJz7////fwAJ+gP9","labels_only":"eJxjZGBgAAAACAAC"}}');
INSERT INTO "steps" VALUES(1,7,'2027-01-02T18:09:30.236507Z','{"classes": 2198595734, "seconds": 13.0, "label_seconds": 9.0, "answers": 4, "answered_until": "2027-01-02T18:09:29.794313Z", "last_edit": 0, "undone": [], "coverage": 0.3333333333333333, "packed": {"documents": "eJzjYmBgAAAALAAL", "end_model": "eJxjZGBgAAAACAAC", "label_model": "eJz7////fwAJ+gP9"}}');
INSERT INTO "steps" VALUES(1,8,'2027-01-02T18:09:30.689953Z','{"classes":2198595734,"seconds":13.0,"label_seconds":9.0,"answers":5,"answered_until":"2027-01-02T18:09:30.124651Z","last_edit":0,"undone":[],"coverage":0.3333333333333333,"packed":{"documents":"eJzjYmBgAAAALAAL","end_model":"eJxjYGBgAAAABAAB","label_model":"eJz7////fwAJ+gP9","labels_only":"eJxjYGBgAAAABAAB"}}');
INSERT INTO "steps" VALUES(1,11,'2027-01-02T18:09:33.386036Z','{"classes":2198595734,"seconds":13.0,"label_seconds":9.0,"answers":4,"answered_until":"2027-01-02T18:09:29.794313Z","last_edit":0,"undone":[],"coverage":0.3333333333333333,"packed":{"documents":"eJzjYmBgAAAALAAL","end_model":"eJxjYGBgAAAABAAB","label_model":"eJz7////fwAJ+gP9","labels_only":"eJxjZGBgAAAACAAC"}}');
INSERT INTO "steps" VALUES(1,12,'2027-01-02T18:09:34.986230Z','{"classes": 2198595734, "seconds": 13.0, "label_seconds": 9.0, "answers": 4, "answered_until": "2027-01-02T18:09:29.794313Z", "last_edit": 1, "undone": [], "coverage": 0.5, "packed": {"documents": "eJzjYmBgAAAALAAL", "end_model": "eJxjYGBgAAAABAAB", "label_model": "eJz7////fwAJ+gP9"}}');
CREATE TABLE tasks (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    side TEXT NOT NULL,
    id INTEGER NOT NULL,
    updated_at TEXT NOT NULL DEFAULT '',  -- as of the last time we read its annotations
    position INTEGER,                     -- a document's
    helper TEXT,                          -- or a helper task's id
    source INTEGER,                       -- in a companion: the task that this one copies
    PRIMARY KEY (project, side, id)
) WITHOUT ROWID;
INSERT INTO "tasks" VALUES(1,'own',305,'2027-01-02T18:09:27.085089Z',0,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'own',306,'',1,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'own',307,'',2,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'own',308,'',3,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'own',309,'2027-01-02T18:09:30.665904Z',4,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'own',310,'2027-01-02T18:09:29.901832Z',5,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'own',311,'2027-01-02T18:09:32.525960Z',6,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'own',312,'',12,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'own',313,'',8,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'own',314,'',9,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'own',315,'',10,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'own',316,'',11,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'own',317,'2027-01-02T18:09:29.244409Z',NULL,'082d2b7b-bd20-4509-933b-dfa385594142',NULL);
INSERT INTO "tasks" VALUES(1,'own',318,'',NULL,'6e74b096-6db5-4684-8a22-d6a21a81607f',NULL);
CREATE UNIQUE INDEX documents_in_order ON documents (project, position);
CREATE INDEX documents_draws ON documents (project, position, draw, digest);
CREATE INDEX tasks_by_position ON tasks (project, position) WHERE position IS NOT NULL;
CREATE INDEX tasks_by_helper ON tasks (helper) WHERE helper IS NOT NULL;
CREATE INDEX tasks_by_source ON tasks (project, source) WHERE source IS NOT NULL;
CREATE INDEX annotations_by_task ON annotations (project, side, task);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('projects',1);
INSERT INTO "sqlite_sequence" VALUES('edits',1);
COMMIT;
