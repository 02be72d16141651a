-- 48 rows: two for each of the 24 slices.
SELECT ID, FirstName, LastName FROM dbo.emp ORDER BY ID;
