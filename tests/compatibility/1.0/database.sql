BEGIN TRANSACTION;
CREATE TABLE accelerator_requests (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	project_id VARCHAR(255), 
	profile_id INTEGER NOT NULL, 
	group_index INTEGER NOT NULL, 
	state VARCHAR(16) NOT NULL, 
	instance_uuid VARCHAR(36), 
	hostname VARCHAR(255), 
	provider_uuid VARCHAR(36), 
	device_id INTEGER, 
	unit INTEGER, 
	handle_type VARCHAR(32), 
	handle_uuid VARCHAR(36), 
	handle_address VARCHAR(255), 
	mdev_type VARCHAR(255), 
	pending VARCHAR(36), 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_accelerator_requests_device_id FOREIGN KEY(device_id) REFERENCES devices (id), 
	CONSTRAINT fk_accelerator_requests_profile_id FOREIGN KEY(profile_id) REFERENCES device_profiles (id), 
	CONSTRAINT uniq_accelerator_requests0device_id_unit UNIQUE (device_id, unit), 
	CONSTRAINT uniq_accelerator_requests0uuid UNIQUE (uuid)
);
INSERT INTO "accelerator_requests" VALUES(1,'a0a9617e-decf-411c-818a-c151b7ae6200',NULL,1,0,'Bound','4cc1bc1a-1f48-4e0e-99dd-853a83970f5e','released-host','2838c117-8ec1-5052-9f70-5d76b45acd6d',6,0,'PCI','846f9538-a535-57ee-bf29-9eb9339bd6c0','0000:3b:00.0',NULL,NULL,'2026-12-25 12:55:11.000000','2026-12-25 12:55:11.000000');
INSERT INTO "accelerator_requests" VALUES(2,'a0121a0a-e455-4a3a-bcd7-6b6e3ab72930',NULL,2,0,'Bound','25baa4bc-840e-45fd-8946-29c4e689d543','released-host','8fb5f700-e610-5f43-84b1-f78a2614c8f3',10,0,'MDEV','cdb991c4-381c-5295-8439-18cf0b40bf9c','0000:d8:00.0','nvidia-222',NULL,'2026-12-25 12:55:12.000000','2026-12-25 12:55:13.000000');
INSERT INTO "accelerator_requests" VALUES(3,'fdd9147a-cfb1-4e3e-8764-19ef79a7dfce',NULL,3,0,'Bound','219819b2-3643-4917-b390-77e730a173d7','released-host','7c37fcee-c6db-5358-b085-b933b7ce5fa0',1,0,'PCI','29760364-5be8-5396-932b-f867f331c73d','0000:00:1c.0',NULL,NULL,'2026-12-25 12:55:13.000000','2026-12-25 12:55:14.000000');
INSERT INTO "accelerator_requests" VALUES(4,'4232ba67-38f3-47e5-a61d-38e4cfad3f3d',NULL,3,0,'Bound','219819b2-3643-4917-b390-77e730a173d7','released-host','7c37fcee-c6db-5358-b085-b933b7ce5fa0',2,0,'PCI','70303953-e6d2-52ff-bc1a-a97fd193748a','0000:00:1d.0',NULL,NULL,'2026-12-25 12:55:13.000000','2026-12-25 12:55:14.000000');
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE attributes (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	device_id INTEGER NOT NULL, 
	by_operator BOOLEAN NOT NULL, 
	"key" VARCHAR(255) NOT NULL, 
	value TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_attributes_device_id FOREIGN KEY(device_id) REFERENCES devices (id) ON DELETE CASCADE, 
	CONSTRAINT uniq_attributes0device_id_by_operator_key UNIQUE (device_id, by_operator, "key"), 
	CONSTRAINT uniq_attributes0uuid UNIQUE (uuid)
);
INSERT INTO "attributes" VALUES(1,'ee28f9f5-f8ae-4d25-9924-edf27f65fd60',1,0,'cores','4','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(2,'a38619e0-4df9-434d-9cbb-2b2880ed0926',1,0,'iommu_group','1448','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(3,'286251a5-5972-49c5-8d44-316f79010dc7',1,0,'memory_mib','8192','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(4,'6f889be9-fd91-4ccb-95e3-a72157c405a2',1,0,'pci_class','0880','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(5,'1074643c-8172-4913-9ac5-a93d97c978e1',1,0,'physical_path','0000:00/1c.0','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(6,'358b9eb8-276a-48d2-9b05-b3c117afeb65',1,0,'rc','CUSTOM_INFERENTIA','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(7,'5214a6a3-0e59-4ea5-bceb-1939f4b28517',1,0,'trait0','CUSTOM_AWS_INF1','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(8,'46227c5e-d052-4136-b318-e0d932f8cf76',1,0,'trait1','CUSTOM_AWS_NEURON','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(9,'9d4dadc4-2905-4a80-afdd-608c25336363',2,0,'cores','4','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(10,'3bde7d4d-1917-48db-8b17-bfd7faade922',2,0,'iommu_group','1464','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(11,'e457f27e-2304-42e1-88b6-43f940a4632b',2,0,'memory_mib','8192','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(12,'175d420b-8d04-4765-bc49-fe29223d8051',2,0,'pci_class','0880','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(13,'d74039fa-aa8f-483e-9cea-158bafe22364',2,0,'physical_path','0000:00/1d.0','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(14,'0d3717c6-b1bd-4940-b422-0d703b89f56b',2,0,'rc','CUSTOM_INFERENTIA','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(15,'c09ca3be-e4d7-41d3-b00f-d3d994163d0b',2,0,'trait0','CUSTOM_AWS_INF1','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(16,'bc914796-3e99-4a47-8129-624bac09e434',2,0,'trait1','CUSTOM_AWS_NEURON','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(17,'19519372-b2ba-4ae2-9d9c-b9a4284fa0cd',3,0,'cores','4','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(18,'7ff017f4-8ff4-406f-a2b1-2c930b0bb25a',3,0,'iommu_group','1480','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(19,'d1726c22-9f01-4bde-a4ad-6aadf2b9d0a4',3,0,'memory_mib','8192','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(20,'001aab82-b955-4624-a0f3-53834e983df9',3,0,'pci_class','0880','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(21,'007f5389-95c0-409c-b6c3-345a9ce417d7',3,0,'physical_path','0000:00/1e.0','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(22,'d13d95b8-ac84-481e-a578-c29aad307c10',3,0,'rc','CUSTOM_INFERENTIA','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(23,'b59dd899-36f5-43b3-9475-3e810d4ca052',3,0,'trait0','CUSTOM_AWS_INF1','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(24,'2eb47835-c7da-48bd-b081-a81fac67083d',3,0,'trait1','CUSTOM_AWS_NEURON','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(25,'3da95dea-4431-4743-a7fd-23a93fa7eedd',4,0,'cores','4','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(26,'a82bd307-5d59-42b6-88f1-a9eee2344d57',4,0,'iommu_group','1496','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(27,'1b71ee65-383c-4dab-8335-c4d4ec232d85',4,0,'memory_mib','8192','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(28,'62cf857e-9a91-42cd-9b13-aecc2633e5cb',4,0,'pci_class','0880','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(29,'966f493c-a1c4-4936-88cc-abc95ace75c6',4,0,'physical_path','0000:00/1f.0','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(30,'1a77452d-1c6e-4640-8a36-0ab7d4c8f38c',4,0,'rc','CUSTOM_INFERENTIA','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(31,'d14d5a58-2b28-4250-a333-65ded0acec48',4,0,'trait0','CUSTOM_AWS_INF1','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(32,'9fdb4386-f547-4397-9987-9fb807977393',4,0,'trait1','CUSTOM_AWS_NEURON','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(33,'a405b439-10e3-4483-b793-69d33f65528a',5,0,'fpga_family','intel','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(34,'d3d21471-4f90-4b44-a6f4-6cf326976e90',5,0,'function_id','d8424dc4a4a3c413f89e433683f9040b','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(35,'2be630e6-94d5-47cf-97eb-3a1d5c501393',5,0,'interface_id','69528db6eb31577a8c3668f9faa081f6','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(36,'3a5ed52c-698e-40c0-b622-e58589e537bb',5,0,'iommu_group','99304','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(37,'2db1ee89-9696-425b-8dea-3c0860234d9c',5,0,'kernel_driver','dfl-pci','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(38,'175e70fc-16a1-40ff-abc5-e53db0d143ed',5,0,'management_address','0000:18:00.0','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(39,'9390a2fd-9802-4531-befa-ea1ef934849d',5,0,'pci_class','1200','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(40,'d5bfdb87-418d-407b-a4a1-cde7596c5206',5,0,'physical_path','0000:18/00.0','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(41,'c8021dd7-9932-4656-ad00-633e16e3e752',5,0,'rc','FPGA','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(42,'78116bb2-e5c5-48bc-80ea-04157d931c7e',5,0,'trait0','CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(43,'f72a6e57-ab01-488d-b4c6-69e299e9f691',5,0,'trait1','CUSTOM_FPGA_INTEL','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(44,'a1eacc8a-e83d-4f5d-a44c-cd82b6bf3fcf',5,0,'trait2','CUSTOM_FPGA_INTEL_PAC_ARRIA10','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(45,'735535d9-b496-4e7b-974f-83171c5b8d22',5,0,'trait3','CUSTOM_FPGA_PRODUCT_ID_09C4','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(46,'60fc798b-d139-4596-9490-8baec56c3758',5,0,'trait4','CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(47,'7fa3038b-4df0-4e59-bd0f-b43b33d32c04',6,0,'iommu_group','242664','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(48,'b44a2183-326e-4870-8ae1-480bc7402436',6,0,'pci_class','0302','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(49,'c669fbb5-33dd-41fa-afd6-453bfd7e28d9',6,0,'physical_path','0000:3b/00.0','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(50,'39904ca9-9ebd-4d82-81dd-8c8175ec2da6',6,0,'rc','PGPU','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(51,'a37c7349-e786-4b09-a111-c622549a7174',6,0,'trait0','CUSTOM_GPU_NVIDIA','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(52,'a1d411b6-0f92-4aa5-8cf8-e06bdfda6e42',6,0,'trait1','CUSTOM_NVIDIA_1EB8','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(53,'40b3e42a-b20e-411d-abf7-efe5bcaeae91',6,0,'trait2','OWNER_CYBORG','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(54,'cbbcd318-8558-41e6-a46d-2b24949c1f39',7,0,'iommu_group','386024','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(55,'a00656eb-720e-4381-941c-076e0f7fe1c1',7,0,'pci_class','0302','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(56,'6208e940-f4f4-490a-8ea7-b381ddc2b031',7,0,'physical_path','0000:5e/00.0','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(57,'db500f1d-2dba-4a46-8898-453a35e041ae',7,0,'rc','PGPU','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(58,'b45efeb1-c5b3-45c3-83c7-1124395f8efe',7,0,'trait0','CUSTOM_GPU_NVIDIA','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(59,'443888f7-bf76-45f0-a4f0-d5f994e888a4',7,0,'trait1','CUSTOM_NVIDIA_1EB8','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(60,'d9d77fc0-2b84-4b5e-af07-e240ac87554d',7,0,'trait2','OWNER_CYBORG','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(61,'e8399191-f700-43fe-b33f-f4c64cc054fa',8,0,'iommu_group','549864','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(62,'701fade6-2830-4305-9357-73a7d27ea52f',8,0,'pci_class','0302','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(63,'e91e93ce-d285-4cf4-924a-720587b66675',8,0,'physical_path','0000:86/00.0','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(64,'f23d016e-fbde-46ab-99b9-bd1aebb8fff7',8,0,'rc','PGPU','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(65,'8359d6b3-489c-4b82-929b-ec59688066c1',8,0,'trait0','CUSTOM_GPU_NVIDIA','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(66,'8a59a4d8-33a0-4450-b8e2-f13735cbb525',8,0,'trait1','CUSTOM_NVIDIA_1EB8','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(67,'4d8869bd-a495-44cb-81a3-8c6f3318a4df',8,0,'trait2','OWNER_CYBORG','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(68,'dd77c69f-4960-45b2-a657-a67bfe1ce86d',9,0,'iommu_group','717800','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(69,'291fed2d-ee01-4393-9c51-9635b76aefb1',9,0,'pci_class','0302','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(70,'1c5a5650-5aff-4439-9149-0a8830ae2631',9,0,'physical_path','0000:af/00.0','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(71,'fb136ebc-5175-400d-a6cb-c90da1f525d1',9,0,'rc','PGPU','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(72,'397e14f3-9e45-450b-9a25-33f0cc74a936',9,0,'trait0','CUSTOM_GPU_NVIDIA','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(73,'840c1644-9279-4451-b1f8-6a3963ee0a2c',9,0,'trait1','CUSTOM_NVIDIA_1EB8','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(74,'bb6139d1-18ad-45c1-a8f4-f27b04bb0c73',9,0,'trait2','OWNER_CYBORG','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(75,'2b3fabbd-6400-4803-9576-8133aadeb7fa',10,0,'iommu_group','885736','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(76,'af9368d5-39e7-43db-ae92-643edef2c59f',10,0,'kernel_driver','nvidia','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(77,'bf2373ed-d173-4824-b773-ea6125286718',10,0,'pci_class','0302','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(78,'0732a02b-da81-421e-affc-caa8d3ae3eee',10,0,'physical_path','0000:d8/00.0','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(79,'aa2f783a-be07-4a97-a76e-c6e47373f62e',10,0,'vgpu_name','GRID T4-4Q','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(80,'df8fd67e-f853-4f8b-8a5d-ae7c2b379757',10,0,'vgpu_type','nvidia-222','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(81,'611d8544-bec6-449b-acbc-2ee9b5ebeaf3',10,0,'rc','VGPU','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(82,'c2a577f0-9c88-4947-a66c-d0ba317b1696',10,0,'trait0','CUSTOM_GPU_NVIDIA','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(83,'0bab2c2c-dadd-4c28-91c0-5bb3ff073b8e',10,0,'trait1','CUSTOM_NVIDIA_1EB8_T4_4Q','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(84,'324ae361-4f8f-4a0b-81a8-3d867302f048',10,0,'trait2','OWNER_CYBORG','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(85,'2a129151-28e3-4289-90ed-3eb4a7c16a05',11,0,'busnum','2','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(86,'d6c23302-6a9a-411c-9223-4cdd1d727e70',11,0,'devnum','2','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(87,'b31c1016-9787-4606-adf9-8490a1be8a1a',11,0,'other_ids','18d1:9302','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(88,'bef27e80-90cc-4cb4-9216-3f4cb2c33bff',11,0,'physical_path','0000:00/14.0/usb/1','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(89,'b0d11adf-2797-4e23-b58c-e1c5dffbf0c6',11,0,'speed_mbps','5000','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(90,'deb6ec90-04e6-4086-b6de-dd8fac3b744c',11,0,'sysfs_name','2-1','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(91,'0c760be2-9692-4ee3-9d83-084430ac7085',11,0,'rc','CUSTOM_EDGE_TPU','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(92,'393efcb2-2d89-46c5-8250-d7581c63663a',11,0,'trait0','CUSTOM_USB_EDGE_TPU','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "attributes" VALUES(93,'10601d50-7f79-4b8f-b3e8-51aee60cd37b',5,1,'trait_rack','CUSTOM_RACK_7','2026-12-25 12:55:09.000000',NULL);
CREATE TABLE device_profiles (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	description TEXT, 
	groups TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_device_profiles0name UNIQUE (name), 
	CONSTRAINT uniq_device_profiles0uuid UNIQUE (uuid)
);
INSERT INTO "device_profiles" VALUES(1,'05668eb8-e4d8-4a98-b40b-a2ccd0d437dc','profile-f92af364',NULL,'[{"resources:PGPU": "1"}]','2026-12-25 12:55:11.000000',NULL);
INSERT INTO "device_profiles" VALUES(2,'8fc9ec32-0dde-40b4-a15b-4bae0149b834','profile-1b371af0',NULL,'[{"resources:VGPU": "1"}]','2026-12-25 12:55:12.000000',NULL);
INSERT INTO "device_profiles" VALUES(3,'aafd2ace-b6c8-417e-8eaa-a6ffcf258aa2','profile-9a0511f1',NULL,'[{"resources:CUSTOM_INFERENTIA": "2"}]','2026-12-25 12:55:13.000000',NULL);
CREATE TABLE devices (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	host_id INTEGER NOT NULL, 
	"key" VARCHAR(255) NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	spec TEXT NOT NULL, 
	driver VARCHAR(255) NOT NULL, 
	kind VARCHAR(255) NOT NULL, 
	vendor_id VARCHAR(255) NOT NULL, 
	group_uuid VARCHAR(36), 
	holds TEXT NOT NULL, 
	state VARCHAR(16) NOT NULL, 
	cleared_fault TEXT, 
	withhold_due VARCHAR(36), 
	dirtied_by VARCHAR(36), 
	programming TEXT, 
	programming_since DATETIME, 
	bitstream_id VARCHAR(36), 
	adopted_mdevs TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_devices_host_id FOREIGN KEY(host_id) REFERENCES hosts (id), 
	CONSTRAINT uniq_devices0host_id_key UNIQUE (host_id, "key"), 
	CONSTRAINT uniq_devices0host_id_name UNIQUE (host_id, name), 
	CONSTRAINT uniq_devices0uuid UNIQUE (uuid)
);
INSERT INTO "devices" VALUES(1,'388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc',1,'pci:0000:00:1c.0','inferentia_0000:00:1c.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1c.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1c.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 0}, "handles": [{"type": "PCI", "address": "0000:00:1c.0", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1448", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1c.0"}}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 12:55:07.000000','2026-12-25 12:55:07.000000');
INSERT INTO "devices" VALUES(2,'4963f624-bb4f-5703-a22b-38f0c8f3168f',1,'pci:0000:00:1d.0','inferentia_0000:00:1d.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1d.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1d.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 1}, "handles": [{"type": "PCI", "address": "0000:00:1d.0", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1464", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1d.0"}}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 12:55:07.000000','2026-12-25 12:55:07.000000');
INSERT INTO "devices" VALUES(3,'579ca397-a987-526d-93a4-5bde5d375d23',1,'pci:0000:00:1e.0','inferentia_0000:00:1e.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1e.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1e.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 2}, "handles": [{"type": "PCI", "address": "0000:00:1e.0", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1480", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1e.0"}}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 12:55:07.000000','2026-12-25 12:55:07.000000');
INSERT INTO "devices" VALUES(4,'85b945ee-b6d7-5990-b3e0-84984c4bdaac',1,'pci:0000:00:1f.0','inferentia_0000:00:1f.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1f.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1f.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 3}, "handles": [{"type": "PCI", "address": "0000:00:1f.0", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1496", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1f.0"}}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 12:55:07.000000','2026-12-25 12:55:07.000000');
INSERT INTO "devices" VALUES(5,'231b13cd-2624-5492-af88-e42f923150ae',1,'pci:0000:18:00.0','fpga_0000:18:00.0','{"driver": "fpga", "bus": "pci", "address": "0000:18:00.0", "kind": "FPGA", "vendor_id": "8086", "product_id": "09c4", "resource_class": "FPGA", "total": 1, "traits": ["CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B", "CUSTOM_FPGA_INTEL", "CUSTOM_FPGA_INTEL_PAC_ARRIA10", "CUSTOM_FPGA_PRODUCT_ID_09C4", "CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6"], "numa_node": null, "model": "Intel PAC Arria10", "identity": "8086:09c4", "serial": null, "path": "0000:18/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:18:00.0", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"fpga_family": "intel", "function_id": "d8424dc4a4a3c413f89e433683f9040b", "interface_id": "69528db6eb31577a8c3668f9faa081f6", "iommu_group": "99304", "kernel_driver": "dfl-pci", "management_address": "0000:18:00.0", "pci_class": "1200", "physical_path": "0000:18/00.0"}}','fpga','FPGA','8086',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "devices" VALUES(6,'2838c117-8ec1-5052-9f70-5d76b45acd6d',1,'pci:0000:3b:00.0','gpu_0000:3b:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:3b:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:3b/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:3b:00.0", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "242664", "pci_class": "0302", "physical_path": "0000:3b/00.0"}}','gpu','GPU','10de',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "devices" VALUES(7,'f8f475bc-7a3b-592f-bb6f-e25f70e65ed1',1,'pci:0000:5e:00.0','gpu_0000:5e:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:5e:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:5e/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:5e:00.0", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "386024", "pci_class": "0302", "physical_path": "0000:5e/00.0"}}','gpu','GPU','10de',NULL,'{"disabled": "disabled: fan"}','disabled',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 12:55:07.000000','2026-12-25 12:55:10.000000');
INSERT INTO "devices" VALUES(8,'b6ff746c-1a41-5f6f-b50b-e6658be7612c',1,'pci:0000:86:00.0','gpu_0000:86:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:86:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:86/00.0", "withheld": null, "health": {"state": "failed", "reason": "1 fatal PCIe error", "lasting": true}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:86:00.0", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "549864", "pci_class": "0302", "physical_path": "0000:86/00.0"}}','gpu','GPU','10de',NULL,'{"fault": "1 fatal PCIe error"}','withheld',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 12:55:07.000000','2026-12-25 12:55:09.000000');
INSERT INTO "devices" VALUES(9,'c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80',1,'pci:0000:af:00.0','gpu_0000:af:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:af:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:af/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:af:00.0", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "717800", "pci_class": "0302", "physical_path": "0000:af/00.0"}}','gpu','GPU','10de',NULL,'{"missing": "missing: it is not there"}','missing',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 12:55:07.000000','2026-12-25 12:55:09.000000');
INSERT INTO "devices" VALUES(10,'8fb5f700-e610-5f43-84b1-f78a2614c8f3',1,'pci:0000:d8:00.0','gpu_0000:d8:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:d8:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "VGPU", "total": 4, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8_T4_4Q", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:d8/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222"}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222"}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222"}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222"}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "885736", "kernel_driver": "nvidia", "pci_class": "0302", "physical_path": "0000:d8/00.0", "vgpu_name": "GRID T4-4Q", "vgpu_type": "nvidia-222"}}','gpu','GPU','10de',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 12:55:07.000000',NULL);
INSERT INTO "devices" VALUES(11,'0439346e-1da3-5391-a254-14f6356e7619',1,'usb:0000:00:14.0-1','usb_0000:00:14.0-1','{"driver": "usb", "bus": "usb", "address": "0000:00:14.0-1", "kind": "AICHIP", "vendor_id": "1a6e", "product_id": "089a", "resource_class": "CUSTOM_EDGE_TPU", "total": 1, "traits": ["CUSTOM_USB_EDGE_TPU"], "numa_node": null, "model": "Edge TPU", "identity": "1a6e:089a", "serial": null, "path": "0000:00/14.0/usb/1", "withheld": null, "health": {"state": "unknown", "reason": "no health data", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "USB", "address": "0000:00:14.0-1", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": true, "attributes": {"busnum": "2", "devnum": "2", "other_ids": "18d1:9302", "physical_path": "0000:00/14.0/usb/1", "speed_mbps": "5000", "sysfs_name": "2-1"}}','usb','AICHIP','1a6e',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 12:55:07.000000',NULL);
CREATE TABLE hosts (
	id INTEGER NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	machine_id VARCHAR(64), 
	root_uuid VARCHAR(36), 
	root_name VARCHAR(255), 
	disabled_reason TEXT, 
	agent_version VARCHAR(64), 
	protocol VARCHAR(16), 
	pass_interval INTEGER NOT NULL, 
	last_seen DATETIME, 
	last_report DATETIME, 
	last_error TEXT, 
	last_error_at DATETIME, 
	failing BOOLEAN NOT NULL, 
	ticket BIGINT NOT NULL, 
	digest VARCHAR(64), 
	verdicts TEXT NOT NULL, 
	skipped TEXT NOT NULL, 
	cleaned_drivers TEXT NOT NULL, 
	confirmed TEXT NOT NULL, 
	audit_due_at DATETIME, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_hosts0name UNIQUE (name), 
	CONSTRAINT uniq_hosts0root_uuid UNIQUE (root_uuid)
);
INSERT INTO "hosts" VALUES(1,'released-host','b77dcbda1d7ac0a8c4a142a0d2537b77f91602dbb94f4fa8950dd3c6e3142c89','e2acbf3f-c95b-4131-8d12-f53d7c31b4b3','released-host',NULL,'1.0.0','1.0',60,'2026-12-25 12:55:14.000000','2026-12-25 12:55:14.000000',NULL,NULL,0,8,'794166121707ea5e825e4e72d94edaec54da33dd2ea1b2eba66fff825cd2db94','[{"driver": "fpga", "status": "ok", "detail": "1 device", "warnings": []}, {"driver": "gpu", "status": "ok", "detail": "4 devices (1 withheld)", "warnings": []}, {"driver": "inferentia", "status": "ok", "detail": "4 devices", "warnings": []}, {"driver": "pci", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "usb", "status": "ok", "detail": "1 device", "warnings": []}]','[]','[]','{"7c37fcee-c6db-5358-b085-b933b7ce5fa0": "3:5ddbec7d54a00776", "388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc": "1:f679711de96a45ae", "4963f624-bb4f-5703-a22b-38f0c8f3168f": "1:f679711de96a45ae", "579ca397-a987-526d-93a4-5bde5d375d23": "1:f679711de96a45ae", "85b945ee-b6d7-5990-b3e0-84984c4bdaac": "1:f679711de96a45ae", "231b13cd-2624-5492-af88-e42f923150ae": "3:eabdc46cc43d4e1b", "2838c117-8ec1-5052-9f70-5d76b45acd6d": "3:9c7775a467055b9c", "f8f475bc-7a3b-592f-bb6f-e25f70e65ed1": "3:802f4ebcf69a5470", "b6ff746c-1a41-5f6f-b50b-e6658be7612c": "3:802f4ebcf69a5470", "c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80": "3:802f4ebcf69a5470", "8fb5f700-e610-5f43-84b1-f78a2614c8f3": "3:07d92dfe204bddec", "0439346e-1da3-5391-a254-14f6356e7619": "2:f9447ab4a039789e"}','2026-12-25 17:43:15.422357','2026-12-25 12:55:07.000000','2026-12-25 12:55:14.000000');
CREATE TABLE imported (
	id INTEGER NOT NULL, 
	kind VARCHAR(16) NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_imported0kind_uuid UNIQUE (kind, uuid)
);
CREATE INDEX ix_hosts_machine_id ON hosts (machine_id);
CREATE INDEX ix_devices_group_uuid ON devices (group_uuid);
CREATE INDEX ix_devices_programming_since ON devices (programming_since);
CREATE INDEX ix_devices_withhold_due ON devices (withhold_due);
CREATE INDEX ix_accelerator_requests_instance_uuid ON accelerator_requests (instance_uuid);
CREATE INDEX ix_accelerator_requests_pending ON accelerator_requests (pending);
CREATE INDEX ix_accelerator_requests_profile_id ON accelerator_requests (profile_id);
CREATE INDEX ix_accelerator_requests_project_id ON accelerator_requests (project_id);
COMMIT;
