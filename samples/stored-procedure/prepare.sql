CREATE TABLE IF NOT EXISTS dbo.sampletable (
  Id uuid,
  datetimestamp varchar(127)
);

-- The quotes keep each parameter's capitals, as the pipeline spells them.
CREATE OR REPLACE PROCEDURE dbo.sp_sample("DateTime" varchar)
LANGUAGE sql AS $$
  INSERT INTO dbo.sampletable (Id, datetimestamp) VALUES (gen_random_uuid(), "DateTime");
$$;

CREATE TABLE IF NOT EXISTS dbo.sampletable2 (
  Id uuid,
  datetimestamp varchar(127),
  scenario varchar(127)
);

CREATE OR REPLACE PROCEDURE dbo.sp_sample2("DateTime" varchar, "Scenario" varchar)
LANGUAGE sql AS $$
  INSERT INTO dbo.sampletable2 (Id, datetimestamp, scenario) VALUES (gen_random_uuid(), "DateTime", "Scenario");
$$;

CREATE TABLE IF NOT EXISTS dbo.chaincalls (
  Id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  calledat timestamptz NOT NULL
);

CREATE OR REPLACE PROCEDURE dbo.SPSproc()
LANGUAGE sql AS $$
  INSERT INTO dbo.chaincalls (calledat) VALUES (clock_timestamp());
$$;
