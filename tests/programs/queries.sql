-- A short, deterministic workload that reaches much of SQLite.
CREATE TABLE items(id INTEGER PRIMARY KEY, kind TEXT COLLATE NOCASE, price REAL, note TEXT UNIQUE);
CREATE TABLE log(item REFERENCES items(id), what TEXT, CHECK (length(what) > 0));
CREATE TRIGGER logged AFTER UPDATE ON items BEGIN INSERT INTO log VALUES (new.id, 'changed'); END;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60)
INSERT INTO items SELECT i, 'kind' || (i % 7), i * 1.25, printf('%08x %s', i * 2654435761, hex(i)) FROM n;
CREATE INDEX by_kind ON items(kind, price DESC);
CREATE VIEW dear AS SELECT * FROM items WHERE price > 40;
SAVEPOINT before;
DELETE FROM items WHERE id % 3 = 0;
ROLLBACK TO before;
RELEASE before;
UPDATE items SET price = round(price * 1.1, 2) WHERE kind IN ('kind1', 'KIND2');
ANALYZE;
SELECT kind, count(*), avg(price), max(note) FROM dear GROUP BY kind HAVING count(*) > 1 ORDER BY 3;
SELECT id, rank() OVER (PARTITION BY kind ORDER BY price) FROM items WHERE note LIKE '%a%' LIMIT 5;
SELECT i.id, l.what FROM items i LEFT JOIN log l ON l.item = i.id WHERE i.id BETWEEN 5 AND 9;
SELECT json_extract(json_group_array(json_object('id', id, 'kind', kind)), '$[3].kind') FROM items;
SELECT date('2024-02-28', '+2 days'), upper(substr(note, 2, 4)), CAST(price AS INT) FROM items LIMIT 3;
SELECT id FROM items EXCEPT SELECT item FROM log ORDER BY 1 DESC LIMIT 3;
ALTER TABLE log ADD COLUMN seen INTEGER DEFAULT 0;
DROP INDEX by_kind;
PRAGMA integrity_check;
