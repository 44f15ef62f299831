from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("crawls", "0004_limits"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="failures",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="notification",
            name="reached",
            field=models.JSONField(default=list),
        ),
    ]
