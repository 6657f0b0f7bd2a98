-- A database that version 0.1.0 of `instr events --db` wrote.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE events (number integer primary key, id integer, name text, value, ev_row integer);
INSERT INTO events VALUES(1,1,'n',1,1);
CREATE TABLE contexts (id integer, key text, value text, primary key (id, key)) without rowid;
INSERT INTO contexts VALUES(1,'f','main');
CREATE TABLE columns (table_name text, column_name text, name text);
INSERT INTO columns VALUES('ctx','f','f');
INSERT INTO columns VALUES('ev','n','n');
CREATE TABLE ctx (id integer primary key, "f" text);
INSERT INTO ctx VALUES(1,'main');
CREATE TABLE ev (id int, "n" double);
INSERT INTO ev VALUES(1,1.0);
CREATE INDEX evindex on ev (id);
COMMIT;
